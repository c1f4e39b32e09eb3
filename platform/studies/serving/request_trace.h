#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tpuvp::serving {

inline constexpr int64_t kMaxTokens = 1 << 24;

struct Request {
  int64_t line = 0;
  double arrival_us = 0;  // After the first request's.
  int64_t input_tokens = 0;
  int64_t output_tokens = 0;
};

struct RequestTrace {
  // In the order of arrival, and never empty.
  std::vector<Request> requests;
  // Those that gave no token, which are left out.
  int64_t failed_requests = 0;
};

// Reads a table, or JSON lines. `unit_us` is that of arrivals whose name has none. Throws
// InputError.
RequestTrace ReadRequestTrace(const std::string& path, std::optional<double> unit_us = {});

}  // namespace tpuvp::serving
