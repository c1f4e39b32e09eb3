#include "models/vector/lane_errors.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/kernel/draw.h"

namespace tpuvp {
namespace {

struct Arithmetic {
  size_t index;  // In the program.
  bool in_sweep;
};

// Draws among the instructions that compute a result, each as often as it runs.
std::optional<Arithmetic> DrawArithmetic(const VectorCommand& command, uint64_t swept_vectors,
                                         uint64_t seed) {
  std::optional<Arithmetic> drawn;
  uint64_t runs = 0;
  bool in_sweep = false;
  for (size_t i = 0; i < command.program.size(); ++i) {
    const VectorOpInfo& op = *VectorOpOf(command.program[i].code);
    if (op.slot == VectorSlot::kNone) in_sweep = op.form == VectorForm::kAxisSet;
    if (!WritesD(op.form) || op.slot == VectorSlot::kLoad) continue;
    const uint64_t own_runs = in_sweep ? swept_vectors : 1;
    runs += own_runs;
    if (KeyedBits(seed, 0, i) % runs < own_runs) drawn = Arithmetic{i, in_sweep};
  }
  return drawn;
}

}  // namespace

LaneErrors::LaneErrors(const Place& place, const VectorConfig& config)
    : ledger_(place.run->faults.get()),
      config_(config),
      ids_(FaultsAt(place, FaultKind::kLaneError)) {}

std::vector<LaneFlip> LaneErrors::Strike(const Command& command, const VectorCommand& decoded) {
  std::vector<LaneFlip> flips;
  while (AnyBefore(command.end_cycle)) {
    const FaultId id = ids_[taken_++];
    const PlannedFault& fault = (*ledger_)[id];
    const std::optional<Hit> hit = Aim(fault, command, decoded);
    if (!hit) continue;
    flips.push_back(hit->flip);
    // The sampler knows nothing of errors, so it is asked only where its choice matters.
    const uint64_t step = hit->vector * kMaxVectorInstructions + hit->flip.instruction;
    const bool is_replayed =
        KeyedShare(command.id.core, command.id.sequence, step) < config_.replay_rate;
    ledger_->Record(id, is_replayed ? FaultEffect::kDetected : FaultEffect::kCorrupted,
                    {fault.cycle, command.pc, command.region});
    if (is_replayed && config_.replay_halts) {
      throw Fault(fmt::format("replay found a wrong result of {} in lane {}, sublane {}",
                              VectorOpOf(decoded.program[hit->flip.instruction].code)->mnemonic,
                              fault.col, fault.row));
    }
  }
  std::sort(flips.begin(), flips.end());
  return flips;
}

std::optional<LaneErrors::Hit> LaneErrors::Aim(const PlannedFault& fault, const Command& command,
                                               const VectorCommand& decoded) const {
  if (fault.cycle < command.start_cycle || decoded.IsEmpty()) return std::nullopt;
  const VectorDescriptor& tile = decoded.tile;
  uint64_t vectors = 1;
  uint64_t swept_vectors = 1;
  for (int axis = 0; axis < tile.rank; ++axis) {
    vectors *= VectorsAlong(config_, tile, axis);
    if (decoded.Sweeps(axis)) swept_vectors *= VectorsAlong(config_, tile, axis);
  }
  const std::optional<Arithmetic> arithmetic = DrawArithmetic(decoded, swept_vectors, fault.seed);
  if (!arithmetic) return std::nullopt;

  const double progress = static_cast<double>(fault.cycle - command.start_cycle) /
                          static_cast<double>(command.end_cycle - command.start_cycle);
  auto rest = static_cast<uint64_t>(progress * static_cast<double>(vectors));
  const std::array<int64_t, kVectorAxes> vector_size = {
      config_.lanes, config_.sublanes, 1, 1, 1, 1};
  Hit hit = {{{}, arithmetic->index, fault.row, fault.col, 1U << fault.bit}, 0};
  for (int axis = 0; axis < tile.rank; ++axis) {
    const uint64_t count = VectorsAlong(config_, tile, axis);
    const uint64_t position = decoded.Sweeps(axis) && !arithmetic->in_sweep ? 0 : rest % count;
    rest /= count;
    hit.flip.origin[axis] = position * vector_size[axis];
    hit.vector = hit.vector * count + position;
  }
  const bool is_active = hit.flip.origin[kLaneAxis] + fault.col < ExtentOf(tile, kLaneAxis) &&
                         hit.flip.origin[kSublaneAxis] + fault.row < ExtentOf(tile, kSublaneAxis);
  return is_active ? std::optional(hit) : std::nullopt;
}

}  // namespace tpuvp
