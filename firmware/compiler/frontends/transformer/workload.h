#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "models/arch/numerics/element_type.h"
#include "models/arch/program/defines.h"

namespace tpuvp::compiler::transformer {

enum class Phase : uint8_t { kPrefill, kDecode, kLora };

// What to do with a transformer. docs/reference/transformers.md describes each field's define.
struct Workload {
  Phase phase = Phase::kPrefill;
  ElementType element = ElementType::kBf16;
  int64_t batch = 0;
  int64_t tokens = 0;
  std::optional<int64_t> layers;
  int64_t query_block = 0;
  int64_t rank = 0;
  int64_t microbatch = 0;
};

// Throws InputError, which names the model's file.
Workload WorkloadOf(const Defines& defines, const std::string& file);

// "decode, batch 8, 1024 tokens"
std::string WorkloadText(const Workload& workload);

}  // namespace tpuvp::compiler::transformer
