#include "firmware/compiler/frontends/stablehlo/reader.h"
#include "firmware/compiler/frontends/stablehlo/rules.h"
#include "firmware/compiler/ir/graph/graph_text.h"
#include "tests/fuzz/parsers/fuzz_target.h"

namespace tpuvp {
namespace {

namespace stablehlo = compiler::stablehlo;

// Reads the text into a graph, and prints that.
class StablehloTarget : public FuzzTarget {
 public:
  Texts Seeds() const override {
    Texts seeds = ProjectFiles(".mlir");
    for (const std::string& literal : LiteralsOfTests("tests/firmware/compiler", "@main")) {
      seeds.push_back(literal);
    }
    return seeds;
  }

  Texts Words() const override {
    Texts words = WordsOf(
        "func.func @main return call module tensor< tuple< !stablehlo.token dense< array<i64: "
        "dense_resource< loc( callsite( fused[ #loc ^bb0( -> xf32> xbf16> xf16> xi1> xi4> xi8> "
        "xui8> xi32> xi64> xf8E4M3FN> true false \"0x dims dim sizes dimensions applies across "
        "contracting_dims batching_dims low high interior sdy.mesh sdy.manual_computation "
        "0x 1x 2147483647 4294967296 9223372036854775807 -9223372036854775808 -1");
    for (const auto rules :
         {stablehlo::ElementwiseRules, stablehlo::LayoutRules, stablehlo::ReductionRules,
          stablehlo::ControlRules, stablehlo::CollectiveRules}) {
      for (const stablehlo::Rule& rule : rules()) words.emplace_back(rule.name);
    }
    return words;
  }

  void Run(std::string_view input) override {
    compiler::Limits limits;
    limits.reduce_elements = 1 << 16;
    limits.lanes = 128;
    limits.chips = ChipsOf(input);
    compiler::GraphText(compiler::ReadStablehlo(input, "fuzzed.mlir", limits));
  }

 private:
  // A sharded model is read only for a torus of its own size.
  static int ChipsOf(std::string_view text) {
    constexpr std::string_view kKey = "num_partitions = ";
    const size_t at = text.find(kKey);
    if (at == std::string_view::npos) return 1;
    const int chips = std::atoi(std::string(text.substr(at + kKey.size(), 2)).c_str());
    return std::max(chips, 1);
  }
};

}  // namespace

std::unique_ptr<FuzzTarget> MakeFuzzTarget() { return std::make_unique<StablehloTarget>(); }

}  // namespace tpuvp
