#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "models/scalar/fast/command_image.h"
#include "models/scalar/fast/rhythm.h"
#include "models/scalar/fast/shortcuts.h"
#include "models/scalar/fast/twins/twins.h"
#include "models/scalar/machine/performance_counters.h"

namespace tpuvp {

class ScalarCore;

// Where a core has come to, counting what it has skipped.
struct CorePosition {
  uint64_t instructions = 0;
  uint64_t entries = 0;
  StreamHash stream;
  uint64_t pc = 0;
  // It has begun the TPU instruction at pc, and issued this many of its entries.
  std::optional<uint64_t> issued_part;
  bool is_waiting = false;  // On its own queue.
  // It goes on only when something else lets it, or never.
  bool is_held = false;
};

// What one period of a loop is to a core.
struct CorePeriod {
  uint64_t instructions = 0;
  uint64_t entries = 0;
  uint64_t hash = 0;
};

// What a scalar core does besides in a --fast run: it follows its twins, keeps a hash of what it
// issues, and *rehearses* periods of a loop, which is to execute them without issuing anything.
class FastCore final : private Rehearser {
 public:
  FastCore(ScalarCore& core, Shortcuts& shortcuts);

  // The core calls these. The first comes before each attempt at an instruction that the
  // interpreter has left to it, and returns true if it has executed that.
  bool Intercept(const Op& op);
  void OnTpuInstructionDone() { state_.resumed_cycle = hart_.cycle; }
  void Widen(std::vector<uint8_t>& descriptor) const {
    if (!state_.widened.empty()) descriptor = state_.widened;
  }
  void OnAccess(const Op& op, const DataAccess& access) {
    if (twins_) twins_->Access(op, access);
  }
  void OnHostAccess(const DataAccess& access);
  void OnClockRead() const;
  [[noreturn]] void OnInterruptsUsed() const;
  Cycle horizon() const { return shortcuts_.horizon; }
  const CoreProgress& skipped() const { return skipped_; }

  // The rest are for a core whose kernel is paused.
  CorePosition position() const;
  bool HasWaitedOn(SemaphoreId semaphore, const CorePosition& since) const;
  Doubt doubt() const { return twins_ ? twins_->doubt() : Doubt{}; }

  // Whether its next instructions issue what the period did. Then it must be kept or taken back.
  bool Rehearse(const CorePeriod& period);
  // The core goes on from the period's end, in the cycle in which it was.
  void Keep(const CorePeriod& period);
  void TakeBack();
  void AddSkippedCycles(Cycle cycles) { skipped_.cycles += cycles; }

 private:
  struct State {
    StreamHash stream;
    // When the last TPU instruction was done.
    Cycle resumed_cycle = 0;
    // The value of Hart::instructions at the last TPU instruction that was begun.
    uint64_t noted_instructions = UINT64_MAX;
    std::vector<uint8_t> widened;
  };
  struct Checkpoint {
    State state;
    ScalarRegisters registers;
    DataAccess reservation;
    Cycle cycle = 0;
    uint64_t instructions = 0;
    uint64_t region = 0;
  };

  bool has_begun() const { return state_.noted_instructions == hart_.instructions; }
  [[noreturn]] void GiveUp(AxisSet axes, bool stops_skipping, const char* cause) const;
  void CheckCsr(const Op& op) const;
  // These return false if the instruction cannot be rehearsed.
  bool Note(const Op& op);
  bool CheckScalarCopy();
  void Propose(uint64_t signature);

  // In rehearsal.cc.
  bool RehearseInstructions(uint64_t count);
  bool RehearseNext();
  bool PassOver(const Op& op) override;
  // The address of the count that a tpu.matmul_repeat at pc keeps, if there is one.
  std::optional<uint64_t> RepeatCountAddress();
  void ReturnToCheckpointTime();

  ScalarCore& core_;
  Hart& hart_;
  Shortcuts& shortcuts_;
  std::optional<Twins> twins_;
  std::optional<Rhythm> rhythm_;
  CommandImage image_;
  State state_;
  bool is_rehearsing_ = false;
  // The rehearsal has met a TPU instruction that only the core can execute.
  bool is_refused_ = false;
  // The core's sequence number when it began its last TPU instruction.
  uint64_t noted_sequence_ = 0;
  // By semaphore: the stream's count at its last wait.
  std::vector<uint64_t> last_waits_;
  CoreProgress skipped_;
  uint64_t skipped_entries_ = 0;
  Checkpoint checkpoint_;
};

}  // namespace tpuvp
