#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "firmware/compiler/passes/groups/chain.h"
#include "firmware/compiler/passes/groups/mask.h"

namespace tpuvp::compiler::groups {

// What a plain sum takes along the axis, if that is what `total` is.
std::optional<Element> SummedAlong(const Element& total, int axis);
Value DividedBySum(GraphBuilder& builder, Value x, int dimension);

// A chain whose narrowing matmul sums values, weighted by a softmax along the summed dimension.
// That can take the keys a tile at a time, by rescaling what it has as the maximum grows.
class SoftmaxSum {
 public:
  static std::optional<SoftmaxSum> Of(const Chain& chain);

  int64_t key_count() const { return weights().shape()[key_dimension_]; }
  // For queries along this dimension of the matmul's result.
  std::optional<PositionMask> MaskAlong(int dimension) const;

  // The scores and the values. `cut` is that of the matmul's result, and its last axis, which the
  // result does not use, runs along the keys.
  std::vector<Slicer::Request> Requests(const Cut& cut) const;

  // Key tiles from `first` up to `end`. The last of all may be short.
  struct KeyTiles {
    int64_t size = 0;
    Value first;
    Value end;
  };
  // A tile of the matmul's result.
  Value Emit(GraphBuilder& builder, const Slicer& slicer, const Cut& cut,
             const KeyTiles& tiles) const;

 private:
  Value weights() const { return matmul_->operands[weights_operand_]; }
  // The dimension of the scores that runs along this one of the weights.
  int ScoreDimension(int weights_dimension) const;
  Value AlongResult(GraphBuilder& builder, Value statistic, const Shape& shape) const;
  Values Step(GraphBuilder& builder, Slicer slicer, const Cut& cut, const Values& state) const;

  const Node* matmul_ = nullptr;
  int weights_operand_ = 0;
  // Of the weights, and of the values.
  int key_dimension_ = 0;
  int values_key_dimension_ = 0;
  // Its axes are the weights' dimensions.
  Value scores_;
  Index scores_index_;
  int softmax_origin_ = 0;
};

}  // namespace tpuvp::compiler::groups
