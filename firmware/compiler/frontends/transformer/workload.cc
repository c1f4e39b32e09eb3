#include "firmware/compiler/frontends/transformer/workload.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <vector>

#include "firmware/compiler/frontends/transformer/config/description.h"
#include "support/arithmetic.h"
#include "support/input_error.h"
#include "support/spelling.h"

namespace tpuvp::compiler::transformer {
namespace {

using Names = std::vector<std::string_view>;

constexpr std::string_view kPhaseNames[] = {"prefill", "decode", "lora"};
constexpr int64_t kMaxBatch = 1 << 16;
constexpr int64_t kMaxTokens = 1 << 20;
constexpr int64_t kMaxRank = 4096;
// Each block of queries is code of its own.
constexpr int64_t kMaxQueryBlocks = 64;
constexpr int64_t kUsualQueryBlocks = 16;
constexpr int64_t kUsualQueryBlock = 512;
// Enough rows to keep the MXUs busy.
constexpr int64_t kMicrobatchTokens = 4096;

class DefineReader {
 public:
  DefineReader(const Defines& defines, const std::string& file) : defines_(defines), file_(file) {}

  // The first choice is the default.
  size_t Choice(std::string_view name, const Names& choices) {
    const std::string* text = Find(name);
    if (text == nullptr) return 0;
    const auto found = std::find(choices.begin(), choices.end(), LowerCase(*text));
    if (found == choices.end()) Fail(name, *text, Alternatives(choices));
    return found - choices.begin();
  }

  std::optional<int64_t> Whole(std::string_view name, int64_t lowest, int64_t highest) {
    const std::string* text = Find(name);
    if (text == nullptr) return std::nullopt;
    int64_t number = 0;
    const char* end = text->data() + text->size();
    if (std::from_chars(text->data(), end, number).ptr != end || number < lowest ||
        number > highest) {
      Fail(name, *text, fmt::format("a whole number from {} to {}", lowest, highest));
    }
    return number;
  }

  void RefuseOthers(std::string_view phase) const {
    for (const auto& [name, text] : defines_) {
      if (std::count(asked_.begin(), asked_.end(), name) != 0) continue;
      throw InputError(file_, fmt::format("the phase {} takes no define '{}'; expected {}", phase,
                                          name, Alternatives(asked_)));
    }
  }

  [[noreturn]] void Fail(std::string_view name, const std::string& text,
                         const std::string& expected) const {
    throw InputError(file_,
                     fmt::format("the define '{}' is '{}'; expected {}", name, text, expected));
  }

 private:
  const std::string* Find(std::string_view name) {
    asked_.push_back(name);
    for (const auto& [given, text] : defines_) {
      if (given == name) return &text;
    }
    return nullptr;
  }

  const Defines& defines_;
  const std::string& file_;
  Names asked_;
};

int64_t UsualMicrobatch(const Workload& workload) {
  int64_t sequences = std::max<int64_t>(kMicrobatchTokens / workload.tokens, 1);
  while (workload.batch % sequences != 0) --sequences;
  return sequences;
}

}  // namespace

Workload WorkloadOf(const Defines& defines, const std::string& file) {
  DefineReader reader(defines, file);
  Workload workload;
  const size_t phase =
      reader.Choice("phase", Names(std::begin(kPhaseNames), std::end(kPhaseNames)));
  workload.phase = static_cast<Phase>(phase);
  workload.batch = reader.Whole("batch", 1, kMaxBatch).value_or(1);
  const int64_t tokens = workload.tokens = reader.Whole("tokens", 1, kMaxTokens).value_or(128);
  workload.layers = reader.Whole("layers", 1, kMaxLayers);
  if (reader.Choice("type", {"bf16", "f32"}) == 1) workload.element = ElementType::kF32;
  if (workload.phase != Phase::kDecode) {
    workload.query_block =
        reader.Whole("query_block", CeilDiv(tokens, kMaxQueryBlocks), kMaxTokens)
            .value_or(CeilDiv(tokens, kUsualQueryBlocks * kUsualQueryBlock) * kUsualQueryBlock);
  }
  if (workload.phase == Phase::kLora) {
    workload.rank = reader.Whole("rank", 1, kMaxRank).value_or(16);
    workload.microbatch =
        reader.Whole("microbatch", 1, kMaxBatch).value_or(UsualMicrobatch(workload));
    if (workload.batch % workload.microbatch != 0) {
      reader.Fail("microbatch", std::to_string(workload.microbatch), "a divisor of 'batch'");
    }
  }
  reader.RefuseOthers(kPhaseNames[phase]);
  return workload;
}

std::string WorkloadText(const Workload& workload) {
  return fmt::format("{}, batch {}, {} tokens", kPhaseNames[static_cast<size_t>(workload.phase)],
                     workload.batch, workload.tokens);
}

}  // namespace tpuvp::compiler::transformer
