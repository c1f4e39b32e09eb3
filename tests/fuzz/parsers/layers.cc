#include "firmware/compiler/frontends/layers/layer_table.h"
#include "firmware/compiler/ir/graph/graph_text.h"
#include "tests/fuzz/parsers/fuzz_target.h"
#include "tests/harness/files.h"

namespace tpuvp {
namespace {

// Reads a layer table into a graph, and prints that.
class LayersTarget : public FuzzTarget {
 public:
  Texts Seeds() const override {
    Texts seeds = ProjectFiles(".csv");
    seeds.emplace_back("Layer, M, N, K, Sparsity,\nfc, 128, 1000, 512, 1:1,\n");
    seeds.emplace_back(
        "\xEF\xBB\xBFTitle\r\n\r\nname;k;n;m;batch\r\n\"a;b\";1,0;2e3;3;4;# note\r\n");
    seeds.emplace_back(
        "Layer\tIFMAP H\tIFMAP W\tFilter H\tFilter W\tChannels\tFilters\tStrides\tStrides\n"
        "DP1\t114\t114\t3\t3\t32\t1\t2\t1\n");
    return seeds;
  }

  Texts Words() const override {
    return WordsOf(
        "layer name ifmapheight ifmapwidth filterheight filterwidth channels numfilter strides "
        "stridew batch sparsity DP 2:4 \" ; | # \xC2\xA0 2147483648 2147483647 65536 1e9 inf nan");
  }

  void Run(std::string_view input) override {
    compiler::Limits limits;
    limits.reduce_elements = 1 << 16;
    limits.lanes = 128;
    const compiler::LayerTable table = compiler::ReadLayerTable(folder_.Write("fuzzed.csv", input));
    compiler::GraphText(compiler::GraphOf(table, ElementType::kBf16, limits));
  }

 private:
  ScratchFolder folder_;
};

}  // namespace

std::unique_ptr<FuzzTarget> MakeFuzzTarget() { return std::make_unique<LayersTarget>(); }

}  // namespace tpuvp
