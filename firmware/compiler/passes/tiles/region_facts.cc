#include "firmware/compiler/passes/tiles/region_facts.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <tuple>

#include "firmware/compiler/ir/graph/builder.h"
#include "firmware/compiler/ir/graph/graph_text.h"

namespace tpuvp::compiler {
namespace {

constexpr double kUnknownTurns = std::numeric_limits<double>::infinity();
constexpr size_t kShownOperands = 3;

// The part of a tensor that one step reads or writes.
struct Touch {
  Value tensor;
  TensorType part;
  bool writes = false;
};

// A window's positions overlap, and together cover its tensor.
TensorType PartOf(const Access& access, const Fusion& fusion) {
  std::multimap<int64_t, int64_t, std::greater<>> extents;
  for (const auto& [axis, step] : access.element.steps) {
    if (step != 0) extents.emplace(std::abs(step), fusion.axes[axis].extent);
  }
  TensorType part{access.tensor.element(), {}};
  for (const auto& [step, extent] : extents) part.shape.push_back(extent);
  const bool is_whole = ElementCount(part.shape) >= ElementCount(access.tensor.shape());
  return is_whole ? access.tensor.type() : part;
}

std::vector<Touch> TouchesOf(const Fusion& fusion) {
  std::vector<Touch> touches;
  std::set<Access> seen;
  for (const Output& output : fusion.outputs) seen.insert(output.access);
  std::vector<const Access*> reads = fusion.Accesses();
  if (fusion.product) reads.insert(reads.begin(), {&fusion.product->lhs, &fusion.product->rhs});
  for (const Access* access : reads) {
    if (seen.insert(*access).second) touches.push_back({access->tensor, PartOf(*access, fusion)});
  }
  for (const Output& output : fusion.outputs) {
    touches.push_back({output.access.tensor, PartOf(output.access, fusion), /*writes=*/true});
  }
  return touches;
}

// A gather reads, and a scatter updates, only the rows that its indices pick.
std::vector<Touch> TouchesOf(const Node& node) {
  std::vector<Touch> touches;
  for (const Value operand : node.operands) touches.push_back({operand, operand.type()});
  for (size_t i = 0; i < node.types.size(); ++i) {
    touches.push_back({node.result(i), node.types[i], /*writes=*/true});
  }
  if (node.As<op::Gather>()) touches[0].part = node.types[0];
  const auto* scatter = node.As<op::Scatter>();
  if (scatter != nullptr && scatter->method != op::Scatter::Method::kWhole) {
    for (size_t i = 0; i < node.types.size(); ++i) {
      touches[i].part = touches[node.operands.size() + i].part =
          node.operands[node.types.size() + i].type();
    }
  }
  return touches;
}

double ElementsOf(const std::vector<Touch>& touches) {
  double elements = 0;
  for (const Touch& touch : touches) elements += ElementCount(touch.part.shape);
  return elements;
}

std::string TypesText(const std::vector<Touch>& touches, bool writes) {
  std::string text;
  size_t count = 0;
  for (const Touch& touch : touches) {
    if (touch.writes != writes) continue;
    if (++count > kShownOperands) return text + ", ...";
    text += (count > 1 ? ", " : "") + TypeText(touch.part);
  }
  return text;
}

// Of a loop whose counter goes from a constant to a constant in constant steps.
double TurnsOf(const Node& loop) {
  const auto operands_of = [](Value value, std::string_view mnemonic) {
    const auto* lane = value.node->As<op::Lane>();
    const bool matches = lane != nullptr && lane->instruction == FindVectorOp(mnemonic);
    return matches ? value.node->operands : std::vector<Value>();
  };
  const std::vector<Value>& carries = loop.regions[0].parameters;
  const std::vector<Value> test = operands_of(loop.regions[0].results[0], "v.lt");
  const size_t counter = test.empty()
                             ? carries.size()
                             : std::find(carries.begin(), carries.end(), test[0]) - carries.begin();
  if (counter == carries.size()) return kUnknownTurns;
  const std::vector<Value> sum = operands_of(loop.regions[1].results[counter], "v.add");
  if (sum.empty() || sum[0] != loop.regions[1].parameters[counter]) return kUnknownTurns;
  const auto first = SplatBits(loop.operands[counter]);
  const auto end = SplatBits(test[1]);
  const auto step = SplatBits(sum[1]);
  if (!first || !end || !step || static_cast<int32_t>(*step) <= 0) return kUnknownTurns;
  const double span = 1.0 * static_cast<int32_t>(*end) - static_cast<int32_t>(*first);
  return std::max(std::ceil(span / *step), 0.0);
}

class FactFinder {
 public:
  explicit FactFinder(const StoragePlan& plan) : plan_(plan) {}

  std::map<int, RegionFacts> Find(const Sequence& body) {
    Walk(body, 1, nullptr);
    return std::move(facts_);
  }

 private:
  // The bytes that one run of an operation touches, by origin, storage and whether it writes them.
  using Traffic = std::map<std::tuple<int, int, bool>, double>;

  // A group's loop cuts its operations into tiles, so all its turns are one run of each: inside
  // one, `times` counts from the group's start, and the bytes go to `group`.
  void Walk(const Sequence& sequence, double times, Traffic* group) {
    for (const Step& step : sequence.steps) {
      const Node& node = step.node();
      const bool is_node = step.kind == Step::Kind::kNode;
      if (step.kind == Step::Kind::kComputeScalar ||
          (is_node && (node.operands.empty() || IsAlias(node)))) {
        continue;
      }
      Traffic own;
      Traffic& traffic = group != nullptr ? *group : own;
      const double times_in_run = group != nullptr ? times : 1;
      const bool is_fusion = step.kind == Step::Kind::kFusion;
      const int origin = is_fusion ? step.fusion.origin : node.origin;
      const std::vector<Touch> touches = is_node ? TouchesOf(node) : TouchesOf(step.fusion);
      if (step.regions.empty()) Add(touches, origin, times_in_run, traffic);
      Describe(touches, origin,
               {is_fusion && step.fusion.product, step.regions.empty() ? ElementsOf(touches) : 0});
      const double turns = node.As<op::While>() ? TurnsOf(node) : 1;
      for (const Sequence& inner : step.regions) {
        if (turns == 0) break;
        HasIndependentTurns(node) ? Walk(inner, times_in_run * turns, &traffic)
                                  : Walk(inner, times * turns, group);
      }
      // A Pallas kernel decides at run time what it touches.
      Count(own, node.As<op::Pallas>() ? kUnknownTurns : times);
    }
  }

  void Describe(const std::vector<Touch>& touches, int origin, RegionFacts::Rank rank) {
    RegionFacts& facts = facts_[origin];
    if (rank <= facts.rank) return;
    facts.rank = rank;
    const std::string operands = TypesText(touches, /*writes=*/false);
    const std::string results = TypesText(touches, /*writes=*/true);
    facts.shapes = operands + (operands.empty() || results.empty() ? "" : " -> ") + results;
  }

  void Add(const std::vector<Touch>& touches, int origin, double times, Traffic& traffic) {
    for (const Touch& touch : touches) {
      const auto storage = plan_.storage_of.find(Underlying(touch.tensor));
      if (storage == plan_.storage_of.end() || touch.part.bytes() == 0) continue;
      traffic[{origin, storage->second, touch.writes}] += times * touch.part.bytes();
    }
  }

  void Count(const Traffic& traffic, double runs) {
    for (const auto& [key, touched_bytes] : traffic) {
      const Storage& storage = plan_.storages[std::get<1>(key)];
      if (storage.space != MemorySpace::kHbm) continue;
      const double bytes = runs * std::min<double>(touched_bytes, storage.first.type().bytes());
      RegionFacts& facts = facts_[std::get<0>(key)];
      facts.needed_bytes += bytes;
      if (!storage.is_argument && !storage.is_result && !storage.first.node->As<op::Constant>()) {
        facts.spilled_bytes += bytes;
      }
    }
  }

  const StoragePlan& plan_;
  std::map<int, RegionFacts> facts_;
};

}  // namespace

void RegionFacts::Declare(RegionDeclaration& region) const {
  region.shapes = shapes;
  if (!(needed_bytes < 0x1p63)) return;
  region.needed_bytes = static_cast<int64_t>(needed_bytes);
  region.spilled_bytes = static_cast<int64_t>(spilled_bytes);
}

std::map<int, RegionFacts> FactsByOrigin(const Sequence& body, const StoragePlan& plan) {
  return FactFinder(plan).Find(body);
}

}  // namespace tpuvp::compiler
