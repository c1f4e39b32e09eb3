#include <gmock/gmock.h>

#include <boost/json/parse.hpp>
#include <fstream>

#include "platform/run/tensors/npy.h"
#include "tests/firmware/compiler/frontends/onnx/models/examples.h"
#include "tests/harness/files.h"
#include "tests/harness/process.h"

namespace tpuvp::onnx_test {

void PrintTo(const Example& example, std::ostream* stream) { *stream << example.name; }

namespace {

using testing::AllOf;
using testing::HasSubstr;
using Words = std::vector<std::string>;
using G = GraphWriter;

ElementType ElementOf(const Array& array) {
  return array.type == kFloat  ? ElementType::kF32
         : array.type == kBool ? ElementType::kI1
                               : ElementType::kI64;
}

class OnnxTest : public testing::Test {
 protected:
  ToolResult Run(const G& graph, const std::vector<Array>& inputs, Words options = {},
                 int opset = 21) {
    options.insert(options.begin(),
                   {"run", folder_.Write("model.onnx", graph.ModelBytes(opset)), "--out", out_});
    for (const Array& input : inputs) {
      Tensor tensor(ElementOf(input), input.shape);
      const std::string bytes = input.Bytes();
      tensor.bytes.assign(bytes.begin(), bytes.end());
      const std::string path = folder_.path() / (std::to_string(options.size()) + ".npy");
      WriteNpy(path, tensor);
      options.insert(options.end(), {"--input", path});
    }
    return RunTpuvp(options);
  }

  void ExpectOutputs(const ToolResult& run, const std::vector<Array>& outputs) const {
    ASSERT_EQ(run.status, 0) << run.err;
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Array& wanted = outputs[i];
      const Tensor got = ReadNpy(out_ / ("result" + std::to_string(i) + ".npy"), ElementOf(wanted),
                                 wanted.shape, "the result");
      for (int64_t k = 0; k < got.size(); ++k) {
        EXPECT_NEAR(got.At(k), wanted.values[k % wanted.values.size()], 1e-5)
            << "element " << k << " of result " << i;
      }
    }
  }

  std::string Refusal(const G& graph, const std::vector<Array>& inputs = {},
                      const Words& options = {}, int opset = 21) {
    const ToolResult run = Run(graph, inputs, options, opset);
    EXPECT_EQ(run.status, 2);
    return run.err;
  }

  boost::json::value Report(const ToolResult& run) const {
    EXPECT_EQ(run.status, 0) << run.err;
    return boost::json::parse(ContentsOf(out_ / "report.json"));
  }

  ScratchFolder folder_;
  std::filesystem::path out_ = folder_.path() / "out";
};

class OnnxExample : public OnnxTest, public testing::WithParamInterface<Example> {};

TEST_P(OnnxExample, GivesItsOutputs) {
  const Example& example = GetParam();
  ExpectOutputs(
      Run(example.graph, example.inputs, {"--set", "compiler.f32_matmul_passes=6"}, example.opset),
      example.outputs);
}

INSTANTIATE_TEST_SUITE_P(All, OnnxExample, testing::ValuesIn(Examples()));

// With f32 operands rounded to bf16, 257 would be lost.
TEST_F(OnnxTest, QuantizedPairsMultiplyAsIntegers) {
  const G graph = G().Input("x", kFloat, "1 2")
                      .Initializer("step", FloatScalar(257))
                      .Initializer("q", {kInt8, {2, 1}, {1, 2}})
                      .Node("bytes = QuantizeLinear x step")
                      .Node("a = DequantizeLinear bytes step")
                      .Node("b = DequantizeLinear q step")
                      .Node("y = MatMul a b")
                      .Outputs("y");
  ExpectOutputs(Run(graph, {{kFloat, {1, 2}, {257, 514}}}), {{kFloat, {1, 1}, {5 * 257 * 257}}});
}

G Symbolic() {
  return G()
      .Input("a", kFloat, "batch 2")
      .Input("b", kFloat, "batch ?")
      .Node("y = Concat a b", {IntAttribute("axis", 1)})
      .Outputs("y");
}

TEST_F(OnnxTest, SymbolicSizesComeFromFilesOrDefines) {
  const Array a{kFloat, {3, 2}, {1, 2}};
  ExpectOutputs(Run(Symbolic(), {a, {kFloat, {3, 1}, {7}}}), {{kFloat, {3, 3}, {1, 2, 7}}});
  EXPECT_THAT(Run(Symbolic(), {}, {"-D", "batch=5", "-D", "b.1=4"}).out, HasSubstr("y f32[5, 6]"));
  EXPECT_THAT(Refusal(Symbolic()), HasSubstr("-D b.1=SIZE -D batch=SIZE"));
  EXPECT_THAT(Refusal(Symbolic(), {a, {kFloat, {4, 1}, {7}}}),
              HasSubstr("batch is 3 by the file for 'a', but 4 by the file for 'b'"));
  EXPECT_THAT(Refusal(Symbolic(), {}, {"-D", "bach=1"}), HasSubstr("no define 'bach'"));
}

TEST_F(OnnxTest, AnIntegerScalarMayBeASize) {
  const G graph = G().Input("n", kInt64)
                      .Initializer("one", IntScalar(1))
                      .Node("y = Range one n one")
                      .Outputs("y");
  ExpectOutputs(Run(graph, {IntScalar(4)}), {Ints({1, 2, 3})});
  ExpectOutputs(Run(graph, {}, {"-D", "n=3"}), {Ints({1, 2})});
  EXPECT_THAT(Refusal(graph), HasSubstr("depends on the data in 'n'"));
}

TEST_F(OnnxTest, AnInputWithAnInitializerIsNoArgument) {
  const G graph =
      G().Input("w").Input("x").Initializer("w", FloatScalar(10)).Node("y = Sub w x").Outputs("y");
  ExpectOutputs(Run(graph, {FloatScalar(3)}), {FloatScalar(7)});
}

const Array kWeights{kFloat, {64, 256}, {1, 2}};

G WithExternalWeights(const std::string& file, uint64_t offset = 0) {
  return G()
      .Input("x", kFloat, "8 64")
      .External("w", kWeights, file, offset)
      .Node("y = MatMul x w")
      .Outputs("y");
}

TEST_F(OnnxTest, ExternalDataMayLiePast4GiB) {
  const uint64_t offset = uint64_t{5} << 30;
  std::ofstream(folder_.path() / "w.data", std::ios::binary).seekp(offset) << kWeights.Bytes();
  ExpectOutputs(Run(WithExternalWeights("w.data", offset), {{kFloat, {8, 64}, {1}}}),
                {{kFloat, {8, 256}, {64, 128}}});
  EXPECT_THAT(Refusal(WithExternalWeights("w.data", offset + 1)), HasSubstr("which has only"));
  EXPECT_THAT(Refusal(WithExternalWeights("a/../../w.data")),
              HasSubstr("not within the model's folder"));
}

TEST_F(OnnxTest, ATimingOnlyRunNeedsNoWeightsAndTakesTheSameCycles) {
  const G graph = WithExternalWeights("w.data");
  EXPECT_THAT(Refusal(graph), HasSubstr("w.data, which is missing"));
  const boost::json::value timed = Report(Run(graph, {}, {"--timing-only"}));
  folder_.Write("w.data", kWeights.Bytes());
  EXPECT_EQ(Report(Run(graph, {})).at("cycles"), timed.at("cycles"));
}

TEST_F(OnnxTest, WeightsThatSteerAreLoadedForTiming) {
  const G body = G().Input("i", kInt64)
                     .Input("going", kBool)
                     .Input("v")
                     .Node("next = Sin v")
                     .Outputs("going next");
  const G graph = G().Input("x", kFloat, "8")
                      .Initializer("w", {kFloat, {40}, {1}})
                      .Node("total = ReduceSum w")
                      .Node("turns = Cast total", {IntAttribute("to", kInt64)})
                      .Node("y = Loop turns _ x", {GraphAttribute("body", body)})
                      .Outputs("y");
  const boost::json::value timed = Report(Run(graph, {}, {"--timing-only"}));
  EXPECT_EQ(Report(Run(graph, {})).at("cycles"), timed.at("cycles"));
}

TEST_F(OnnxTest, AnF32ModelRunsAsBf16) {
  const G graph = G().Input("x", kFloat, "8 64")
                      .Initializer("w", {kFloat, {64, 256}, {1.001}})
                      .Initializer("b", {kFloat, {256}, {1, 2}})
                      .Node("y = Gemm x w b")
                      .Outputs("y");
  const ToolResult run = Run(graph, {{kFloat, {8, 64}, {1}}}, {"-D", "type=bf16"});
  ExpectOutputs(run, {{kFloat, {8, 256}, {65, 66}}});
  EXPECT_THAT(run.out, HasSubstr("y bf16[8, 256]"));
}

TEST_F(OnnxTest, RegionsAndDumpsCarryModulesAndNodes) {
  const G graph =
      G().Input("x", kFloat, "2")
          .Node("h = Neg x")
          .Note("pkg.torch.onnx.name_scopes", "['', 'block', 'block.act', 'neg']")
          .Note(
              "pkg.torch.onnx.stack_trace",
              "File \"/a/net.py\", line 12, in forward\n  File \"/b/torch/nn/x.py\", line 7, in f")
          .Node("y = Exp h")
          .Outputs("y");
  const boost::json::value report = Report(Run(graph, {}, {"--dump", "block.*"}));
  EXPECT_EQ(report.at("dumps").at(0).at("name"), "h");
  EXPECT_THAT(ContentsOf(out_ / "report.json"),
              AllOf(HasSubstr("block.act/h_node"), HasSubstr("net.py:12")));
}

TEST_F(OnnxTest, EverythingUnsupportedIsListedAtOnce) {
  const G branch = G().Node("d = Det x").Outputs("d");
  const G graph = G().Input("x")
                      .Node("a = NonZero x")
                      .Node("b = NonZero x")
                      .Node("c = com.example.Fused x")
                      .Node("r = Relu x", {IntAttribute("leak", 1)})
                      .Node("y = If x", {GraphAttribute("then_branch", branch)})
                      .Outputs("y");
  EXPECT_THAT(
      Refusal(graph),
      AllOf(HasSubstr("NonZero, in node 'a_node' and 1 more: its result's shape depends"),
            HasSubstr("com.example.Fused, in node 'c_node'"), HasSubstr("Det, in node 'd_node'"),
            HasSubstr("Relu with the attribute leak, in node 'r_node'")));
}

TEST_F(OnnxTest, RefusalsNameTheNodeAndTheCause) {
  const auto of_node = [&](const std::string& node, const Words& attributes = {}) {
    return Refusal(G().Input("x", kFloat, "2 3")
                       .Input("s", kInt64, "2")
                       .Initializer("far", Ints({3}))
                       .Node(node, attributes)
                       .Outputs("y"));
  };
  EXPECT_THAT(
      of_node("y = Reshape x s"),
      HasSubstr("model.onnx: Reshape 'y_node': its result's shape depends on the data in 's'"));
  EXPECT_THAT(of_node("y = Cast x", {IntAttribute("to", kDouble)}),
              HasSubstr("Cast 'y_node': the type double is not supported"));
  EXPECT_THAT(of_node("y = Gather x far"), HasSubstr("the index 3 is outside a size of 2"));
  EXPECT_THAT(of_node("y = Add x s"), HasSubstr("the types f32 and i64"));
  EXPECT_THAT(of_node("y = Add x y"), HasSubstr("'y' is not an input"));
  EXPECT_THAT(of_node("y = Softmax x", {FloatAttribute("axis", 1)}),
              HasSubstr("axis has the wrong type"));
}

TEST_F(OnnxTest, LimitsHold) {
  G nested = G().Outputs("c");
  for (int depth = 0; depth < 40; ++depth)
    nested = G().Node("y = If c", {GraphAttribute("then_branch", nested)}).Outputs("y");
  EXPECT_THAT(Refusal(nested), HasSubstr("over 32 deep"));
  const G recursive = G().Input("x").Node("y = local.F x").Outputs("y");
  EXPECT_THAT(Refusal(G(recursive).Function("F", recursive)), HasSubstr("over 32 deep"));
  EXPECT_THAT(Refusal(Symbolic(), {}, {}, 27), HasSubstr("opset 27"));
  const std::string whole = Symbolic().ModelBytes();
  EXPECT_THAT(RunTpuvp({"compile", folder_.Write("cut.onnx", whole.substr(0, 40))}).err,
              HasSubstr("cut short"));
}

}  // namespace
}  // namespace tpuvp::onnx_test
