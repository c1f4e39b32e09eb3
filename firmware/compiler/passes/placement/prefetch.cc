#include "firmware/compiler/passes/placement/prefetch.h"

#include <algorithm>
#include <limits>

#include "firmware/compiler/passes/estimates/fusion_cycles.h"

namespace tpuvp::compiler {
namespace {

// A copy starts at most this many steps early, which keeps the search linear.
constexpr size_t kPrefetchReach = 64;
// Copies share HBM equally, so a kernel that needs more of it than this would be slowed.
constexpr double kMostHbmShare = 0.5;
// A staged copy starts no further ahead than this many times its length. Earlier, it would only
// take HBM from kernels that are waiting for it, and leave the last ones nothing to overlap.
constexpr double kMostStagingLead = 3;

// The part of its tensor that an operand lies in, such as one layer of stacked weights.
Prefetch PrefetchOf(const Step& user, const Access& operand) {
  const auto [first, last] = RangeOf(operand, user.fusion.Extents());
  return {&user,
          &operand == &user.fusion.product->lhs ? &Product::lhs : &Product::rhs,
          {operand.tensor, {first, {}, operand.element.dynamic}},
          (last - first + 1) * BytesOf(operand.tensor.element())};
}

bool IsDense(const Prefetch& prefetch) {
  const Fusion& fusion = prefetch.user->fusion;
  return prefetch.bytes <= BytesTaken(*fusion.product.*prefetch.operand, fusion);
}

}  // namespace

// Of one sequence, as far as it is planned.
struct PrefetchPlanner::Progress {
  const Sequence& sequence;
  // For each step so far, the time that it leaves HBM to copies for later ones.
  std::vector<double> idle_cycles;
  // For each step so far and the next, the cycles that earlier ones compute for.
  std::vector<double> computed_before = {0};
  // The copies share a queue, so they start in the order of their users.
  size_t earliest_start = 0;
  // For the scalars of this sequence, the first step before which each can be known.
  std::map<const Node*, size_t> known_from;

  size_t KnownFrom(Value scalar) const {
    const auto found = known_from.find(scalar.node);
    return found == known_from.end() ? 0 : found->second;
  }

  // What the scalar core computes can move up with a copy; what it loads cannot.
  void Pass(const Step& step, double computing, double idle) {
    idle_cycles.push_back(idle);
    computed_before.push_back(computed_before.back() + computing);
    if (step.kind == Step::Kind::kFusion) return;
    size_t first = step.kind == Step::Kind::kComputeScalar ? 0 : idle_cycles.size();
    for (const Value operand : step.node().operands) first = std::max(first, KnownFrom(operand));
    known_from[&step.node()] = first;
  }
};

bool PrefetchPlanner::IsWeight(Value tensor) const {
  const std::vector<Value>& arguments = graph_.body.parameters;
  return tensor.node->As<op::Constant>() != nullptr ||
         (tensor.node->As<op::Parameter>() != nullptr &&
          std::binary_search(arguments.begin(), arguments.end(), tensor));
}

const Access* PrefetchPlanner::OperandToStage(const Fusion& fusion) const {
  if (!fusion.product || fusion.AxesOf(Axis::Role::kRow).empty() ||
      fusion.AxesOf(Axis::Role::kColumn).empty() || !fusion.AxesOf(Axis::Role::kBatch).empty())
    return nullptr;
  const Product& product = *fusion.product;
  // Weights that come through a FIFO have no other place on chip.
  if (machine_.mxu.weight_fifo_tiles > 0)
    return IsWeight(product.lhs.tensor) ? &product.lhs : nullptr;
  if (fusion.tap_features > 0 || product.producers[0] || product.producers[1]) return nullptr;
  const auto weight_bytes = [&](const Access& operand) {
    return IsWeight(operand.tensor) ? BytesTaken(operand, fusion) : 0;
  };
  const Access& larger =
      weight_bytes(product.lhs) > weight_bytes(product.rhs) ? product.lhs : product.rhs;
  return weight_bytes(larger) > 0 ? &larger : nullptr;
}

void PrefetchPlanner::ReserveStaged() {
  for (const Sequence* sequence : timeline_.sequences()) {
    if (timeline_.NestingOf(*sequence).is_private) continue;
    for (const Step& step : sequence->steps) {
      const Access* operand = OperandToStage(step.fusion);
      if (operand == nullptr) continue;
      const Prefetch prefetch = PrefetchOf(step, *operand);
      if (IsDense(prefetch) && prefetch.bytes <= machine_.staged_operand_bytes &&
          vmem_.TryToTake(timeline_.SpanOf(step), prefetch.bytes,
                          room_.vmem_bytes + room_.staging_bytes))
        staged_[&step] = operand;
    }
  }
}

double PrefetchPlanner::IdleHbmCycles(const Step& step, double cycles,
                                      const StoragePlan& plan) const {
  // A group works in VMEM for long.
  if (HasIndependentTurns(step.node())) return std::numeric_limits<double>::max();
  if (step.kind != Step::Kind::kFusion) return 0;
  const Fusion& fusion = step.fusion;
  const auto [begin, end] = plan.prefetch_for.equal_range(&step);
  double busy = 0;
  for (const Access* access : fusion.Accesses()) {
    const bool has_come = std::any_of(begin, end, [&](const auto& entry) {
      return access == &(*fusion.product.*plan.prefetches[entry.second].operand);
    });
    if (!has_come && plan.StorageOf(access->tensor).space == MemorySpace::kHbm)
      busy += HbmCycles(*access, fusion, machine_);
  }
  return busy <= kMostHbmShare * cycles ? cycles - busy : 0;
}

void PrefetchPlanner::PlanOperand(const Step& user, const Access& operand, Progress& progress,
                                  StoragePlan& plan) {
  const std::vector<Step>& steps = progress.sequence.steps;
  const size_t now = progress.idle_cycles.size();
  const auto staged = staged_.find(&user);
  const bool is_staged = staged != staged_.end() && staged->second == &operand;
  Prefetch prefetch = PrefetchOf(user, operand);
  if (!is_staged &&
      (!IsWeight(operand.tensor) || !IsDense(prefetch) || machine_.mxu.weight_fifo_tiles > 0))
    return;
  // Two cores each need a copy in VMEM, which is no waste only if both read all of it anyway.
  const auto halving = plan.halving_axis.find(&user);
  const bool suits_vmem = machine_.cores == 1 || (halving != plan.halving_axis.end() &&
                                                  operand.element.StepOf(halving->second) == 0);
  prefetch.space = suits_vmem ? MemorySpace::kVmem : MemorySpace::kCmem;
  Occupancy& memory = suits_vmem ? vmem_ : cmem_;
  const int64_t room_bytes =
      suits_vmem ? room_.vmem_bytes + (is_staged ? room_.staging_bytes : 0) : room_.cmem_bytes;

  size_t earliest = std::max(progress.earliest_start, now - std::min(now, kPrefetchReach));
  for (const auto& [scalar, factor] : operand.element.dynamic)
    earliest = std::max(earliest, progress.KnownFrom(scalar));
  double uncovered = machine_.HbmCycles(prefetch.bytes) * (suits_vmem ? machine_.cores : 1);
  const double most_lead = kMostStagingLead * uncovered;
  size_t start = now;
  while (start > earliest && uncovered > 0) {
    if (is_staged &&
        (progress.computed_before[now] - progress.computed_before[start] > most_lead ||
         !memory.TryToTake(timeline_.SpanOf(steps[start - 1]), prefetch.bytes, room_bytes)))
      break;
    uncovered -= progress.idle_cycles[--start];
  }
  const Span span{timeline_.SpanOf(steps[start]).first, timeline_.SpanOf(user).last};
  if (!is_staged && (uncovered > 0 || !memory.TryToTake(span, prefetch.bytes, room_bytes))) return;

  std::fill(progress.idle_cycles.begin() + start, progress.idle_cycles.end(), 0);
  if (uncovered < 0) progress.idle_cycles[start] = -uncovered;
  progress.earliest_start = start;
  plan.prefetch_before.emplace(&steps[start], plan.prefetches.size());
  plan.prefetch_for.emplace(&user, plan.prefetches.size());
  plan.prefetches.push_back(std::move(prefetch));
}

void PrefetchPlanner::Plan(StoragePlan& plan) {
  for (const Sequence* sequence : timeline_.sequences()) {
    if (timeline_.NestingOf(*sequence).is_private) continue;
    Progress progress{*sequence};
    for (const Step& step : sequence->steps) {
      if (const std::optional<Product>& product = step.fusion.product) {
        for (const Access* operand : {&product->lhs, &product->rhs})
          PlanOperand(step, *operand, progress, plan);
      }
      const double cycles =
          step.kind == Step::Kind::kFusion ? ComputeCycles(step.fusion, machine_) : 0;
      progress.Pass(step, cycles, IdleHbmCycles(step, cycles, plan));
    }
  }
}

}  // namespace tpuvp::compiler
