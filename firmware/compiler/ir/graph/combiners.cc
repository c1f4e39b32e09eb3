#include "firmware/compiler/ir/graph/combiners.h"

#include <algorithm>

namespace tpuvp::compiler {

const VectorOpInfo* SoleInstructionOf(const Region& region) {
  const Node& node = *region.results[0].node;
  const auto* lane = node.As<op::Lane>();
  const bool sole = region.results.size() == 1 && lane != nullptr &&
                    std::is_permutation(node.operands.begin(), node.operands.end(),
                                        region.parameters.begin(), region.parameters.end());
  return sole ? lane->instruction : nullptr;
}

const VectorOpInfo* CrossLaneForm(const VectorOpInfo* instruction) {
  if (instruction == nullptr) return nullptr;
  return FindVectorOp("v.reduce" + std::string(instruction->mnemonic.substr(1)));
}

}  // namespace tpuvp::compiler
