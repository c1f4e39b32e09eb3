#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "models/kernel/context.h"
#include "models/scalar/fast/command_image.h"
#include "models/scalar/fast/shortcuts.h"
#include "models/scalar/fast/twins/twin_memory.h"
#include "models/scalar/hart.h"

namespace tpuvp {

// How far a stand-in's time may be from its twins', since it is given the largest of their
// commands, and takes its own way through their branches and its own order through their peers.
struct Doubt {
  enum Resource { kLinks, kHbm, kVector, kResources };

  // The surplus cannot add more than its own time, or than its share of the resource's work.
  double CyclesIn(Cycle run_cycles) const;

  // At each resource's nominal rate.
  std::array<double, kResources> work_cycles{};
  std::array<double, kResources> surplus_cycles{};
  double other_cycles = 0;
  AxisSet axes = 0;
};

// Follows the same core of all the chips that one stands in for. They start out alike, so only what
// is computed from a chip's identity can differ, and only those instructions come here. Whatever
// would make a twin's time differ gives up the fold along the axes concerned.
class Twins {
 public:
  struct State {
    std::array<SpreadId, kDiscardRegister + 1> registers{};
    Doubt doubt;
    // Along which twins have executed more instructions or fewer.
    AxisSet drift_axes = 0;
    // Twins may visit their peers in different orders, in a row of executions of one instruction.
    // This sums a hash of each visit, and so is the same on all again once the row is whole.
    SpreadId visits = kSameOnAll;
    uint64_t visiting_pc = 0;
  };

  Twins(Hart& hart, const Place& place, const ChipConfig& chip, Shortcuts& shortcuts);

  // Called before the core executes an instruction. Returns true if it has done that itself.
  bool Execute(const Op& op);
  // Called just before the core makes an access to its memory.
  void Access(const Op& op, const DataAccess& access);
  // Once for each TPU instruction. Checks its registers.
  void CheckOperands(const Op& op);
  // Checks a descriptor, and gives it the largest twin's sizes. Returns whether that changed it.
  bool Widen(CommandImage& image);
  void RequireSameBytes(uint64_t address, uint64_t bytes, const char* what);

  const Doubt& doubt() const { return state_.doubt; }

  void BeginUndo();
  void Undo();
  void EndUndo() { memory_.EndUndo(); }

 private:
  using Registers = std::array<Varied, kDiscardRegister + 1>;
  // The instructions that only compute, from an address up to the first that does anything else.
  struct Way {
    std::vector<Op> ops;
    std::vector<uint64_t> pcs;  // Of each, and of what follows.
  };

  Varied Register(int number) const {
    return {hart_.registers.x[number], state_.registers[number]};
  }
  void SetSpread(int number, SpreadId spread);
  void RequireSameAlong(AxisSet differing, const char* what) const;
  void RequireSame(SpreadId spread, const char* what) const {
    if (spread != kSameOnAll) RequireSameAlong(spreads_[spread].axes, what);
  }

  // What an instruction writes or, for a branch, whether it is taken.
  uint64_t Evaluate(Op op, uint64_t a, uint64_t b);
  SpreadId SpreadOf(const Op& op, Varied a, Varied b);
  SpreadId IdentitySpread(uint32_t csr);
  void Load(const Op& op, const DataAccess& access);
  SpreadId LookUp(Varied address, int bytes);
  void CheckOthers(const Op& op);

  // In twin_branches.cc.
  bool Branch(const Op& op);
  Way WayFrom(uint64_t pc);
  Cycle Follow(const Way& way, size_t steps, Registers& registers);

  // In twin_commands.cc.
  // `message` is a hash of what goes there. Returns whether the peers lie alike.
  bool Visit(Varied peer, uint64_t message);
  void VisitByCopy(const CommandImage& image, Varied peer);
  void RequireWholeVisits() const { RequireSame(state_.visits, "where their peers lie"); }
  Varied TakeField(const CommandImage& image, size_t offset, int bytes);
  double WidenSizes(CommandImage& image);
  void CheckAddresses(CommandImage& image, bool is_widened, double& share);
  void Weigh(const CommandImage& image, double share);

  Hart& hart_;
  const Place place_;
  const ChipConfig& chip_;
  Shortcuts& shortcuts_;
  Spreads& spreads_;
  Hart calculator_;
  TwinMemory memory_;
  State state_;
  State saved_;
  // The marks of the descriptor at hand that no field has accounted for yet.
  std::vector<uint8_t> unchecked_;
  AxisSet command_axes_ = 0;
};

}  // namespace tpuvp
