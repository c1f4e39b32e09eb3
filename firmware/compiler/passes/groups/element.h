#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "firmware/compiler/ir/fusion/affine.h"

namespace tpuvp::compiler::groups {

// An element of a value, at a position that some axes run through. With these, a pattern is
// recognised whatever views and conversions stand between its operations.
struct Element {
  Value value;
  Index index;
  const std::vector<int64_t>* axis_extents = nullptr;

  // With an axis along each dimension. The first `axis_extents` are the value's shape.
  static Element Anywhere(Value value, const std::vector<int64_t>* axis_extents);

  // The same number where it is computed: behind views, reshapes and conversions between floats.
  Element Source() const;
  // Of an elementwise node.
  Element Operand(int operand) const {
    return {value.node->operands[operand], index, axis_extents};
  }

  bool Is(std::string_view mnemonic) const;
  std::optional<float> Constant() const;
  bool operator==(const Element& other) const {
    return value == other.value && index == other.index;
  }
};

}  // namespace tpuvp::compiler::groups
