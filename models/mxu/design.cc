#include "models/mxu/design.h"

#include <stdexcept>

#include "models/mxu/matmul.h"

namespace tpuvp {
namespace {

constexpr MxuDesign kDesigns[] = {
    {"ws", LimitsOf, TimeMatmul, Multiply},
};

}  // namespace

const MxuDesign& DesignOf(const MxuConfig& mxu) {
  for (const MxuDesign& design : kDesigns) {
    if (design.dataflow == mxu.dataflow) return design;
  }
  throw std::invalid_argument("no MXU has the dataflow '" + mxu.dataflow + "'");
}

}  // namespace tpuvp
