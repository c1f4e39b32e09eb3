#include "firmware/compiler/frontends/transformer/transformer.h"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <sstream>

#include "firmware/compiler/ir/graph/graph_text.h"
#include "tests/fuzz/parsers/fuzz_target.h"
#include "tests/harness/files.h"

namespace tpuvp {
namespace {

// Reads a config.json into the graph of one phase, and prints that. The input's length picks the
// phase and the routing.
class TransformerTarget : public FuzzTarget {
 public:
  Texts Seeds() const override {
    Texts seeds = ProjectFiles(".json");
    std::istringstream families(ContentsOf(
        SourceFolder() / "tests/firmware/compiler/frontends/transformer/families/expected.jsonl"));
    for (std::string line; std::getline(families, line);) {
      seeds.push_back(boost::json::serialize(boost::json::parse(line).at("config")));
    }
    return seeds;
  }

  Texts Words() const override {
    return WordsOf(
        R"("model_type": "text_config": "head_dim": "sliding_window": "layer_types": )"
        R"("num_local_experts": "num_experts_per_tok": "rope_scaling": "rope_parameters": )"
        R"("partial_rotary_factor": "quantization_config": "tie_word_embeddings": "format": )"
        R"("sliding_attention" "llama3" "yarn" null true false [] {} 0.5 1e308 -1)");
  }

  void Run(std::string_view input) override {
    namespace transformer = compiler::transformer;
    constexpr const char* kPhases[] = {"prefill", "decode", "train"};
    compiler::Limits limits;
    limits.reduce_elements = 1 << 16;
    limits.lanes = 128;
    limits.tile_room_bytes = 16 << 20;
    transformer::Pod chip;
    chip.hbm_bytes = 1 << 30;
    chip.tile_bytes = 1 << 20;
    const Defines defines = {{"phase", kPhases[input.size() % std::size(kPhases)]},
                             {"tokens", "8"}};
    compiler::GraphText(transformer::ReadTransformer(
        folder_.Write("config.json", input), defines, limits, chip,
        input.size() % 2 == 0 ? transformer::Routing::kRouter : transformer::Routing::kStated));
  }

 private:
  ScratchFolder folder_;
};

}  // namespace

std::unique_ptr<FuzzTarget> MakeFuzzTarget() { return std::make_unique<TransformerTarget>(); }

}  // namespace tpuvp
