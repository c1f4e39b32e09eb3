#include "firmware/compiler/frontends/onnx/reader.h"
#include "firmware/compiler/ir/graph/graph_text.h"
#include "tests/firmware/compiler/frontends/onnx/models/examples.h"
#include "tests/fuzz/parsers/fuzz_target.h"
#include "tests/harness/files.h"

namespace tpuvp {
namespace {

// Reads a model into a graph, prints that and loads its weights.
class OnnxTarget : public FuzzTarget {
 public:
  Texts Seeds() const override {
    Texts seeds;
    for (const onnx_test::Example& example : onnx_test::Examples()) {
      seeds.push_back(example.graph.ModelBytes(example.opset));
    }
    return seeds;
  }

  Texts Words() const override {
    return WordsOf(
        "Cast Clip CumSum DepthToSpace Expand GRU GatherND Gemm GroupNormalization LRN LSTM OneHot "
        "Range RotaryEmbedding ScatterND Split Squeeze Tile Trilu Unsqueeze Where axes axis group "
        "pads dilations auto_pad SAME_LOWER cubic wrap location offset \xff\xff\xff\xff\x07 "
        "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01");
  }

  void Run(std::string_view input) override {
    compiler::Limits limits;
    limits.reduce_elements = 1 << 16;
    limits.lanes = 128;
    compiler::ModelOptions options;
    if (input.size() % 2 == 0) options.defines = {{"type", "bf16"}};
    const compiler::Graph graph =
        compiler::ReadOnnx(folder_.Write("fuzzed.onnx", input), limits, options);
    compiler::GraphText(graph);
    for (const auto& node : graph.body.nodes) {
      const auto* constant = node->As<compiler::op::Constant>();
      if (constant != nullptr && constant->weights) constant->weights->load();
    }
  }

 private:
  ScratchFolder folder_;
};

}  // namespace

std::unique_ptr<FuzzTarget> MakeFuzzTarget() { return std::make_unique<OnnxTarget>(); }

}  // namespace tpuvp
