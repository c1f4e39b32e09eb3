#include "firmware/compiler/ir/graph/builder.h"

#include <gmock/gmock.h>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/reduction.h"
#include "firmware/compiler/ir/graph/graph_text.h"

namespace tpuvp::compiler {
namespace {

using E = ElementType;
using testing::ElementsAre;

class Builder : public testing::Test {
 protected:
  Tensor Parameter(E element, const Shape& shape) {
    return {builder_, builder_.Parameter({element, shape})};
  }
  Tensor Scalar(E element, double number) { return Full(builder_, {element, {}}, number); }

  // Those of the finished graph's body, without its parameters.
  std::vector<std::string> Operations(const Tensors& results) {
    graph_ = builder_.Finish(PartsOf(results));
    std::vector<std::string> operations;
    for (const auto& node : graph_.body.nodes) {
      if (!node->As<op::Parameter>()) operations.push_back(OperationText(node->operation));
    }
    return operations;
  }

  GraphBuilder builder_{"test", {/*reduce_elements=*/1000, /*lanes=*/128}};
  Graph graph_;
};

TEST_F(Builder, SharesEqualNodesAndDropsDeadOnes) {
  const Tensor x = Parameter(E::kF32, {4, 4});
  const Tensor dead = x - x;
  EXPECT_NE(dead.value(), x.value());
  EXPECT_THAT(Operations({Sum(x * x, {0}), Sum(x * x, {0}), Sum(x * x, {1})}),
              ElementsAre("v.fmul", "splat 0x0", "reduce [0]", "reduce [1]"));
}

TEST_F(Builder, GivesEachConcatenationItsOwnMemory) {
  const Tensor x = Parameter(E::kF32, {2});
  const Tensor first = Concatenate({x, x}, 0);
  EXPECT_THAT(Operations({first, Concatenate({x, x}, 0)}),
              ElementsAre("undefined", "update [d0]", "update [2 + d0]", "undefined", "update [d0]",
                          "update [2 + d0]"));
}

TEST_F(Builder, FoldsIntegersAndConversionsButNoFloatArithmetic) {
  const Tensor wrapped = Scalar(E::kI8, 100) + 100;
  const Tensor real = Convert(Scalar(E::kI32, 3), E::kF32);
  EXPECT_THAT(Operations({wrapped, real + real}),
              ElementsAre("splat 0xffffffc8", "splat 0x40400000", "v.fadd"));
}

TEST_F(Builder, ComposesViews) {
  const Tensor x = Parameter(E::kF32, {4, 6});
  EXPECT_EQ(Transpose(Transpose(x, {1, 0}), {1, 0}).value(), x.value());
  const Tensor slice = Slice(Reverse(Transpose(x, {1, 0}), {0}), {1, 2}, {6, 3}, {2, 1});
  EXPECT_THAT(Operations({Broadcast(Reshape(slice, {3}), {5, 3}, {1})}),
              ElementsAre("view [2, 4 + -2 d1]"));
}

TEST_F(Builder, FindsAScalarAgainInAConcatenation) {
  const Tensor index = Parameter(E::kI32, {});
  const Tensor packed = Stack({index, Scalar(E::kI32, 7)});
  EXPECT_EQ(Pick(packed, 0, {0}).value(), index.value());
  EXPECT_EQ(SplatBits(Pick(packed, 0, {1}).value()), 7U);
}

TEST_F(Builder, EmptyTensorsLeaveNoWork) {
  const Tensor x = Parameter(E::kF32, {0, 3});
  EXPECT_THAT(Operations({Sum(x * x, {0}), x + x}), ElementsAre("splat 0x0", "undefined"));
}

TEST_F(Builder, LoopsCarryOnlyWhatChanges) {
  const Tensor weights = Parameter(E::kF32, {8});
  const Tensors results =
      Repeat(3, {weights, Parameter(E::kF32, {8})}, [](const Tensor&, const Tensors& carries) {
        return Tensors{carries[0], carries[0] * carries[1]};
      });
  EXPECT_EQ(results[0].value(), weights.value());
  const Node& loop = *results[1].value().node;
  EXPECT_EQ(loop.operands.size(), 2);
  EXPECT_EQ(loop.regions[1].results[0].node->operands[0], weights.value());
}

TEST_F(Builder, SplitsReductionsToFitTheLimits) {
  const Tensor sums[] = {Sum(Parameter(E::kF32, {3, 100003}), {1}),
                         Sum(Parameter(E::kF32, {2, 3, 4, 5, 6}), {0, 1, 2, 3, 4}),
                         Sum(Parameter(E::kF32, {900, 256}), {0})};
  Operations({std::begin(sums), std::end(sums)});
  int reductions = 0;
  for (const auto& node : graph_.body.nodes) {
    const auto* reduce = node->As<op::Reduce>();
    if (reduce == nullptr) continue;
    ++reductions;
    const Shape& shape = node->operands[0].shape();
    const int64_t limit = shape.back() == 256 ? 8 * 1000 / 128 : 1000;
    EXPECT_LE(reduce->dimensions.size(), 3);
    EXPECT_LE(ElementCount(SizesOf(shape, reduce->dimensions)), limit);
  }
  EXPECT_EQ(reductions, 3 + 2 + 2);
}

}  // namespace
}  // namespace tpuvp::compiler
