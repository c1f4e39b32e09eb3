#include "firmware/compiler/frontends/transformer/config/workload.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <vector>

#include "support/input_error.h"
#include "support/spelling.h"

namespace tpuvp::compiler::transformer {
namespace {

using Names = std::vector<std::string_view>;

constexpr std::string_view kPhaseNames[] = {"prefill", "decode", "lora", "train"};
constexpr std::pair<std::string_view, int64_t Plan::*> kSplits[] = {{"data", &Plan::data},
                                                                    {"fsdp", &Plan::fsdp},
                                                                    {"pipeline", &Plan::pipeline},
                                                                    {"expert", &Plan::expert},
                                                                    {"tensor", &Plan::tensor}};
constexpr int64_t kMaxSplit = 1 << 16;
constexpr double kMaxSkew = 4;
// As torch.optim.AdamW.
constexpr double kUsualWeightDecay = 0.01;
constexpr int64_t kMaxBatch = 1 << 16;
constexpr int64_t kMaxTokens = 1 << 20;
constexpr int64_t kMaxRank = 4096;
// Enough rows to keep the MXUs busy.
constexpr int64_t kMicrobatchTokens = 4096;

class DefineReader {
 public:
  DefineReader(const Defines& defines, const std::string& file) : defines_(defines), file_(file) {}

  std::optional<size_t> Choice(std::string_view name, const Names& choices) {
    const std::string* text = Find(name);
    if (text == nullptr) return std::nullopt;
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

  std::optional<double> Real(std::string_view name, double highest) {
    const std::string* text = Find(name);
    if (text == nullptr) return std::nullopt;
    double number = -1;
    const char* end = text->data() + text->size();
    if (std::from_chars(text->data(), end, number).ptr != end ||
        !(number >= 0 && number <= highest)) {
      Fail(name, *text, fmt::format("a number from 0 to {}", highest));
    }
    return number;
  }

  const std::string& file() const { return file_; }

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

std::string PlanText(const Plan& plan) {
  std::string text;
  for (const auto& [name, field] : kSplits) {
    if (plan.*field > 1)
      text += fmt::format("{}{} {}", text.empty() ? "" : " x ", name, plan.*field);
  }
  return text;
}

void ReadPlan(DefineReader& reader, const Pod& chips, Workload& workload) {
  Plan& plan = workload.plan;
  bool is_given = false;
  double product = 1;
  for (const auto& [name, field] : kSplits) {
    const std::optional<int64_t> parts = reader.Whole(name, 1, kMaxSplit);
    is_given = is_given || parts;
    product *= plan.*field = parts.value_or(1);
  }
  if (!is_given) product = plan.tensor = chips.count;
  const int cores = chips.count * chips.cores;
  if (product != chips.count && product != cores) {
    throw InputError(
        reader.file(),
        fmt::format("the product of data, fsdp, pipeline, expert and tensor is {}, but it must be "
                    "the number of chips, {}{}",
                    product, chips.count,
                    chips.cores > 1 ? fmt::format(", or of their cores, {}", cores) : ""));
  }
  workload.shards = product == chips.count
                        ? chips
                        : Pod{cores, 1, chips.hbm_bytes / chips.cores, chips.tile_bytes};
}

// A pipeline needs a microbatch for each stage, and training needs room for what it keeps.
int64_t UsualMicrobatch(const Workload& workload) {
  int64_t sequences = workload.own_batch() / workload.plan.pipeline;
  if (workload.trains()) sequences = std::min(sequences, kMicrobatchTokens / workload.tokens);
  sequences = std::max<int64_t>(sequences, 1);
  while (workload.own_batch() % sequences != 0) --sequences;
  return sequences;
}

void ReadBatch(DefineReader& reader, Workload& workload) {
  Plan& plan = workload.plan;
  const std::optional<size_t> dispatch = reader.Choice("dispatch", {"shared", "all_to_all"});
  const std::optional<int64_t> microbatch = reader.Whole("microbatch", 1, kMaxBatch);
  const int64_t shards = plan.data * plan.fsdp;
  plan.all_to_all = dispatch == 1 && plan.expert > 1;
  workload.batch = reader.Whole("batch", 1, kMaxBatch).value_or(plan.batch_axis().size);
  if (workload.batch % plan.batch_axis().size != 0) {
    reader.Fail("batch", std::to_string(workload.batch),
                fmt::format("a multiple of the {} {} shards", plan.batch_axis().size,
                            plan.all_to_all ? "data, fsdp and expert" : "data and fsdp"));
  }
  const int64_t sequences = workload.batch / shards;
  if (microbatch && sequences % *microbatch != 0) {
    reader.Fail("microbatch", std::to_string(*microbatch),
                shards == 1 ? "a divisor of 'batch'"
                            : fmt::format("a divisor of each shard's {} sequences", sequences));
  }
  const bool divides =
      microbatch ? *microbatch % plan.expert == 0 : sequences % (plan.expert * plan.pipeline) == 0;
  if (!dispatch) plan.all_to_all = workload.trains() && plan.expert > 1 && divides;
  if (microbatch && *microbatch % plan.senders() != 0) {
    reader.Fail("microbatch", std::to_string(*microbatch),
                fmt::format("a multiple of the {} expert shards, for an all-to-all", plan.expert));
  }
  workload.microbatch = microbatch ? *microbatch / plan.senders() : UsualMicrobatch(workload);
  workload.microbatch_may_grow = !microbatch && workload.trains() && plan.pipeline == 1;
}

void ReadTypes(DefineReader& reader, Workload& workload) {
  if (reader.Choice("type", {"bf16", "f32"}) == 1) workload.element = ElementType::kF32;
  if (workload.phase == Phase::kTrain) {
    workload.weight_format = WeightFormat::kPlain;
  } else if (const auto format = reader.Choice(
                 "weights", Names(std::begin(kWeightFormatNames), std::end(kWeightFormatNames)))) {
    workload.weight_format = static_cast<WeightFormat>(*format);
  }
  if (workload.trains()) return;
  const ElementType caches[] = {workload.element, ElementType::kI8, ElementType::kF8E4M3};
  workload.cache_element = caches[reader.Choice("cache", {"plain", "int8", "fp8"}).value_or(0)];
}

void ReadTraining(DefineReader& reader, Workload& workload) {
  workload.remat = static_cast<Remat>(
      reader.Choice("remat", {"full", "keep_qkv", "keep_projections"}).value_or(0));
  if (workload.phase == Phase::kLora) {
    workload.rank = reader.Whole("rank", 1, kMaxRank).value_or(16);
  } else {
    workload.weight_decay = reader.Real("weight_decay", 1).value_or(kUsualWeightDecay);
  }
}

}  // namespace

Workload WorkloadOf(const Defines& defines, const std::string& file, const Pod& chips,
                    Routing routing) {
  DefineReader reader(defines, file);
  Workload workload;
  const size_t phase =
      reader.Choice("phase", Names(std::begin(kPhaseNames), std::end(kPhaseNames))).value_or(0);
  workload.phase = static_cast<Phase>(phase);
  workload.tokens = reader.Whole("tokens", 1, kMaxTokens).value_or(128);
  workload.layers = reader.Whole("layers", 1, kMaxLayers);
  ReadPlan(reader, chips, workload);
  ReadBatch(reader, workload);
  ReadTypes(reader, workload);
  if (workload.phase != Phase::kDecode)
    workload.query_block = reader.Whole("query_block", 1, kMaxTokens);
  workload.routing = routing;
  workload.skew = reader.Real("skew", kMaxSkew).value_or(0);
  workload.seed = reader.Whole("seed", 0, INT32_MAX).value_or(0);
  if (workload.skew > 0 && routing == Routing::kRouter) {
    throw InputError(file,
                     "the define 'skew' needs --timing-only; with values, the router chooses");
  }
  if (workload.trains()) ReadTraining(reader, workload);
  reader.RefuseOthers(kPhaseNames[phase]);
  return workload;
}

std::string WorkloadText(const Workload& workload) {
  std::string text =
      fmt::format("{}, batch {}, {} tokens", kPhaseNames[static_cast<size_t>(workload.phase)],
                  workload.batch, workload.tokens);
  const Plan& plan = workload.plan;
  if (plan.batch_axis().size * plan.pipeline * plan.expert == 1) return text;
  return fmt::format("{}; {}{}, microbatch {}", text, PlanText(plan),
                     plan.all_to_all ? " with all-to-all" : "",
                     workload.microbatch * plan.senders());
}

}  // namespace tpuvp::compiler::transformer
