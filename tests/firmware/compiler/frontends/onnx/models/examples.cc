#include "tests/firmware/compiler/frontends/onnx/models/examples.h"

#include <cmath>

namespace tpuvp::onnx_test {
namespace {

using G = GraphWriter;

Array Floats(const Shape& shape, const std::vector<double>& values) {
  return {kFloat, shape, values};
}
Array OneToSix(const Shape& shape = {2, 3}) { return Floats(shape, {1, 2, 3, 4, 5, 6}); }
Array Image() { return Floats({1, 1, 3, 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9}); }
G OfMatrix() { return G().Input("x", kFloat, "2 3"); }
G OfImage() { return G().Input("x", kFloat, "1 1 3 3"); }

std::vector<Example> ShapeExamples() {
  return {
      {"ShapeArithmetic",
       OfMatrix()
           .Initializer("two", Ints({2}))
           .Initializer("rest", Ints({-1}))
           .Node("s = Shape x")
           .Node("n = ReduceProd s")
           .Node("half = Div n two")
           .Node("to = Concat half rest", {IntAttribute("axis", 0)})
           .Node("y = Reshape x to")
           .Outputs("y"),
       {OneToSix()},
       {OneToSix({3, 2})}},
      {"SizesThroughFloats",
       OfMatrix()
           .Initializer("wide", {kDouble, {}, {0.7}})
           .Initializer("start", Ints({0, 0}))
           .Node("share = CastLike wide x")
           .Node("s = Shape x")
           .Node("f = CastLike s x")
           .Node("part = Mul f share")
           .Node("whole = Floor part")
           .Node("end = CastLike whole s")
           .Node("y = Slice x start end")
           .Outputs("y"),
       {OneToSix()},
       {Floats({1, 2}, {1, 2})}},
      {"ReversedSliceAndReflectedPad",
       OfMatrix()
           .Initializer("back", Ints({-1}))
           .Initializer("far", Ints({-99}))
           .Initializer("pads", Ints({0, 2, -1, 1}))
           .Node("r = Slice x back far back back")
           .Node("y = Pad r pads", {TextAttribute("mode", "reflect")})
           .Outputs("y"),
       {OneToSix()},
       {Floats({1, 6}, {1, 2, 3, 2, 1, 2})}},
      {"TransposedOperandsAndBroadcasts",
       OfMatrix()
           .Initializer("row", Floats({2}, {10, 20}))
           .Initializer("axes", Ints({1}))
           .Node("t = Transpose x")
           .Node("sum = Add t row")
           .Node("y = ReduceMax sum axes", {IntAttribute("keepdims", 0)})
           .Node("i = ArgMin sum")
           .Outputs("sum y i"),
       {OneToSix()},
       {Floats({3, 2}, {11, 24, 12, 25, 13, 26}),
        Floats({3}, {24, 25, 26}),
        {kInt64, {1, 2}, {0, 0}}}},
      {"NegativeIndicesFromData",
       OfMatrix()
           .Input("i", kInt64, "2")
           .Initializer("k", Ints({1}))
           .Node("y = Gather x i", {IntAttribute("axis", 1)})
           .Node("v at = TopK y k", {IntAttribute("largest", 0)})
           .Outputs("y v at"),
       {OneToSix(), Ints({-1, 0})},
       {Floats({2, 2}, {3, 1, 6, 4}), Floats({2, 1}, {1, 4}), {kInt64, {2, 1}, {1, 1}}}},
      {"Sequences",
       OfMatrix()
           .Initializer("last", IntScalar(-1))
           .Initializer("first", IntScalar(0))
           .Node("columns = SplitToSequence x",
                 {IntAttribute("axis", 1), IntAttribute("keepdims", 0)})
           .Node("c = SequenceAt columns last")
           .Node("more = SequenceInsert columns c first")
           .Node("y = ConcatFromSequence more",
                 {IntAttribute("axis", 0), IntAttribute("new_axis", 1)})
           .Outputs("y"),
       {OneToSix()},
       {Floats({4, 2}, {3, 6, 1, 4, 2, 5, 3, 6})}},
  };
}

std::vector<Example> LayerExamples() {
  const std::string two_by_two = IntsAttribute("kernel_shape", {2, 2});
  const std::string by_two = IntsAttribute("strides", {2, 2});
  return {
      // Nine channels make the kernel weights, which are reordered as they load.
      {"ConvolutionWithWeights",
       OfImage()
           .Initializer("w", Floats({9, 1, 2, 2}, {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 1}))
           .Initializer("b", Floats({9}, {0, 0, 100}))
           .Node("y = Conv x w b", {by_two})
           .Outputs("y"),
       {Image()},
       {Floats({1, 9, 1, 1}, {1, 2, 109})}},
      {"TransposedConvolution",
       G().Input("x", kFloat, "1 1 2")
           .Initializer("w", Floats({1, 1, 3}, {1, 10, 100}))
           .Node("y = ConvTranspose x w", {IntsAttribute("strides", {2})})
           .Outputs("y"),
       {Floats({1, 1, 2}, {1, 2})},
       {Floats({1, 1, 5}, {1, 10, 102, 20, 200})}},
      {"PoolsThatRoundUp",
       OfImage()
           .Node("mean = AveragePool x", {two_by_two, by_two, IntAttribute("ceil_mode", 1)})
           .Node("most at = MaxPool x", {two_by_two, by_two, IntAttribute("ceil_mode", 1)})
           .Outputs("mean most at"),
       {Image()},
       {Floats({1, 1, 2, 2}, {3, 4.5, 7.5, 9}),
        Floats({1, 1, 2, 2}, {5, 6, 8, 9}),
        {kInt64, {1, 1, 2, 2}, {4, 5, 7, 8}}}},
      {"LinearResize",
       G().Input("x", kFloat, "2")
           .Initializer("sizes", Ints({4}))
           .Node("y = Resize x _ _ sizes", {TextAttribute("mode", "linear")})
           .Outputs("y"),
       {Floats({2}, {0, 8})},
       {Floats({4}, {0, 2, 6, 8})}},
      {"OldSoftmaxFlattens",
       G().Input("x", kFloat, "1 2 2").Node("y = Softmax x").Outputs("y"),
       {Floats({1, 2, 2}, {0, std::log(3)})},
       {Floats({1, 2, 2}, {0.125, 0.375})},
       11},
      {"LayerNorm",
       G().Input("x", kFloat, "2 2")
           .Initializer("scale", Floats({2}, {2, 3}))
           .Initializer("bias", Floats({2}, {10}))
           .Node("y = LayerNormalization x scale bias", {FloatAttribute("epsilon", 0)})
           .Outputs("y"),
       {Floats({2, 2}, {1, 5, 7, 1})},
       {Floats({2, 2}, {8, 13, 12, 7})}},
      {"CausalAttention",
       G().Input("v", kFloat, "1 1 3 2")
           .Initializer("q", Floats({1, 1, 3, 2}, {0}))
           .Node("y = Attention q v v", {IntAttribute("is_causal", 1)})
           .Outputs("y"),
       {OneToSix({1, 1, 3, 2})},
       {Floats({1, 1, 3, 2}, {1, 2, 2, 3, 3, 4})},
       23},
      // h = relu(x + 2h), backwards, for sequences of 3 and 2 steps.
      {"ReversedRnnWithLengths",
       G().Input("x", kFloat, "3 2 1")
           .Initializer("w", Floats({1, 1, 1}, {1}))
           .Initializer("r", Floats({1, 1, 1}, {2}))
           .Initializer("lengths", {kInt32, {2}, {3, 2}})
           .Node("y = RNN x w r _ lengths",
                 {TextAttribute("direction", "reverse"), TextsAttribute("activations", "Relu")})
           .Outputs("y"),
       {OneToSix({3, 2, 1})},
       {Floats({3, 1, 2, 1}, {27, 10, 13, 4, 5, 0})}},
      {"EinsumOfThree",
       OfMatrix()
           .Initializer("a", Floats({2}, {1, 10}))
           .Initializer("b", Floats({3}, {1, 0, 2}))
           .Node("y = Einsum a x b", {TextAttribute("equation", "i,ij,j->")})
           .Outputs("y"),
       {OneToSix()},
       {FloatScalar(167)}},
  };
}

// `x` becomes `real` by way of bytes with a zero point.
G ThroughBytes(G graph) {
  return graph.Initializer("step", FloatScalar(0.5))
      .Initializer("zero", {kUint8, {}, {100}})
      .Node("bytes = QuantizeLinear x step zero")
      .Node("real = DequantizeLinear bytes step zero");
}

std::vector<Example> QuantizedExamples() {
  return {
      // The weights are [[2, -4], [4, 0], [6, 4]].
      {"QuantizedMatmul",
       ThroughBytes(OfMatrix())
           .Initializer("q", {kInt8, {2, 3}, {2, 3, 4, -3, -2, -1}})
           .Initializer("steps", Floats({2}, {2, 4}))
           .Initializer("zeros", {kInt8, {2}, {1, -2}})
           .Node("rows = DequantizeLinear q steps zeros", {IntAttribute("axis", 0)})
           .Node("w = Transpose rows")
           .Node("y = MatMul real w")
           .Outputs("y"),
       {OneToSix()},
       {Floats({2, 2}, {28, 8, 64, 8})}},
      // The kernel is all ones, and the padding must count as 0, not as the byte 0.
      {"QuantizedConvolution",
       ThroughBytes(OfImage())
           .Initializer("q", {kInt8, {1, 1, 2, 2}, {5}})
           .Initializer("three", {kInt8, {}, {3}})
           .Node("w = DequantizeLinear q step three")
           .Node("y = Conv real w",
                 {IntsAttribute("pads", {1, 1, 0, 0}), IntsAttribute("strides", {2, 2})})
           .Outputs("y"),
       {Image()},
       {Floats({1, 1, 2, 2}, {1, 5, 11, 28})}},
      {"Int4Weights",
       G().Input("x", kFloat, "1 16")
           .Initializer("q", {kInt4, {16, 4}, {-8, 7, 0, 1, 2, 3, 4, 5}})
           .Initializer("step", FloatScalar(0.5))
           .Node("w = DequantizeLinear q step")
           .Node("y = MatMul x w")
           .Outputs("y"),
       {Floats({1, 16}, {1, 10})},
       {Floats({1, 4}, {48, 148, 160, 204})}},
      {"Int4InBlocks",
       G().Input("steps", kFloat, "2")
           .Initializer("q", {kInt4, {3}, {-8, 7, -1}})
           .Node("y = DequantizeLinear q steps",
                 {IntAttribute("axis", 0), IntAttribute("block_size", 2)})
           .Outputs("y"),
       {Floats({2}, {1, 10})},
       {Floats({3}, {-8, 7, -10})}},
  };
}

G LoopBody() { return G().Input("i", kInt64).Input("going", kBool).Input("v"); }

// Adds the turn's number to a value, and keeps the last two sums.
Example Summing(const std::string& name, double turns) {
  const G body =
      LoopBody().Node("f = CastLike i v").Node("next = Add v f").Outputs("going next next");
  const double total = 1 + turns * (turns - 1) / 2;
  return {name,
          G().Input("x")
              .Initializer("turns", IntScalar(turns))
              .Initializer("yes", {kBool, {}, {1}})
              .Initializer("tail", Ints({-2, -1}))
              .Node("y all = Loop turns yes x", {GraphAttribute("body", body)})
              .Node("last = Gather all tail")
              .Outputs("y last"),
          {FloatScalar(1)},
          {FloatScalar(total), Floats({2}, {total - (turns - 1), total})}};
}

std::vector<Example> ControlExamples() {
  const G doubling =
      LoopBody().Node("next = Add v v").Node("again = Less next limit").Outputs("again next");
  const G growing =
      LoopBody().Node("next = Concat v v", {IntAttribute("axis", 0)}).Outputs("going next");
  const G leaky =
      G().Input("a").Node("b = LeakyRelu a", {ReferenceAttribute("alpha", "slope")}).Outputs("b");
  const G running = G().Input("sum").Input("row").Node("next = Add sum row").Outputs("next next");
  return {
      {"IfOnData",
       OfMatrix()
           .Input("c", kBool)
           .Node("y = If c", {GraphAttribute("then_branch", G().Node("a = Neg x").Outputs("a")),
                              GraphAttribute("else_branch", G().Node("b = Mul x x").Outputs("b"))})
           .Outputs("y"),
       {OneToSix(), {kBool, {}, {0}}},
       {Floats({2, 3}, {1, 4, 9, 16, 25, 36})}},
      Summing("UnrolledLoop", 4),
      Summing("LoopOnTheChip", 600),
      {"LoopUntilDataEndsIt",
       G().Input("x")
           .Initializer("limit", FloatScalar(100))
           .Initializer("yes", {kBool, {}, {1}})
           .Node("y = Loop _ yes x", {GraphAttribute("body", doubling)})
           .Outputs("y"),
       {FloatScalar(3)},
       {FloatScalar(192)}},
      {"LoopWhoseShapeGrows",
       OfMatrix()
           .Initializer("turns", IntScalar(2))
           .Node("y = Loop turns _ x", {GraphAttribute("body", growing)})
           .Outputs("y"),
       {OneToSix()},
       {OneToSix({8, 3})}},
      {"ScanBackwards",
       OfMatrix()
           .Initializer("start", Floats({2}, {0}))
           .Node(
               "y all = Scan start x",
               {GraphAttribute("body", running), IntAttribute("num_scan_inputs", 1),
                IntsAttribute("scan_input_axes", {1}), IntsAttribute("scan_input_directions", {1})})
           .Outputs("all"),
       {OneToSix()},
       {Floats({3, 2}, {3, 6, 5, 11, 6, 15})}},
      {"FunctionWithAnAttribute",
       G().Input("x", kFloat, "2")
           .Function("Leaky", leaky)
           .Node("y = local.Leaky x", {FloatAttribute("slope", 0.5)})
           .Outputs("y"),
       {Floats({2}, {-4, 4})},
       {Floats({2}, {-2, 4})}},
  };
}

}  // namespace

std::vector<Example> Examples() {
  std::vector<Example> examples;
  for (const auto list : {ShapeExamples, LayerExamples, QuantizedExamples, ControlExamples}) {
    for (const Example& example : list()) examples.push_back(example);
  }
  return examples;
}

}  // namespace tpuvp::onnx_test
