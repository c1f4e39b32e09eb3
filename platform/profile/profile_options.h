#pragma once

#include <cstdint>
#include <vector>

namespace tpuvp {

struct ProfileOptions {
  bool critical_path = false;
  bool timeline = false;
  bool html = false;
  // Those on the timeline, of which the HTML report shows the first. Empty for the first few.
  std::vector<uint64_t> chips;
};

}  // namespace tpuvp
