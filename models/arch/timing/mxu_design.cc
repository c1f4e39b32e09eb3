#include "models/arch/timing/mxu_design.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace tpuvp {

const MxuDesign& CimDesign();
const MxuDesign& MultiPrecisionDesign();

namespace {

struct Registration {
  std::string_view name;
  const MxuDesign& (*design)();
};

constexpr Registration kDesigns[] = {
    {"systolic", SystolicDesign},
    {"cim", CimDesign},
    {"multi_precision", MultiPrecisionDesign},
};

}  // namespace

std::vector<std::string_view> MxuDesignNames() {
  std::vector<std::string_view> names;
  for (const Registration& row : kDesigns) names.push_back(row.name);
  return names;
}

const MxuDesign& DesignOf(const MxuConfig& mxu) {
  for (const Registration& row : kDesigns) {
    if (row.name == mxu.design) return row.design();
  }
  throw std::invalid_argument("no MXU design is named '" + mxu.design + "'");
}

int64_t CyclesAtRate(int64_t amount, double amount_per_cycle) {
  // A rate may be as near to 0 as a user likes.
  return static_cast<int64_t>(
      std::min(std::ceil(static_cast<double>(amount) / amount_per_cycle), 0x1p40));
}

int64_t LongestRhsStream(int64_t held) {
  // The host widens a command's whole rhs, in panels of up to 64 columns.
  constexpr int64_t kMaxRhsElements = 1 << 26;
  return kMaxRhsElements / std::max<int64_t>(held, 64);
}

}  // namespace tpuvp
