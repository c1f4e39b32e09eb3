// Branches that twins take differently. Where the two ways only compute and soon meet again, as for
// a minimum or a choice of neighbour, both are followed, and each twin keeps its own way's results.

#include <algorithm>
#include <cmath>

#include "models/scalar/fast/twins/twins.h"

namespace tpuvp {
namespace {

constexpr size_t kMaxWayInstructions = 8;

bool OnlyComputes(const Op& op) {
  constexpr uint8_t kAuipc = ScalarCode("auipc");
  if (op.code >= kIllegalCode || op.code == kAuipc) return false;
  const ScalarForm form = kScalarOps[op.code].form;
  return (form >= ScalarForm::kRegister && form <= ScalarForm::kShiftWord) ||
         form == ScalarForm::kUpper || (form == ScalarForm::kJump && op.rd == kDiscardRegister);
}

bool IsJump(const Op& op) { return kScalarOps[op.code].form == ScalarForm::kJump; }

}  // namespace

Twins::Way Twins::WayFrom(uint64_t pc) {
  Way way{{}, {pc}};
  while (way.ops.size() < kMaxWayInstructions && hart_.memory.Holds(pc, kInstructionBytes)) {
    const Op op = hart_.OpAt(pc);
    if (!OnlyComputes(op)) break;
    pc += IsJump(op) ? op.immediate : op.bytes;
    way.ops.push_back(op);
    way.pcs.push_back(pc);
  }
  return way;
}

// Returns the cycles that it takes.
Cycle Twins::Follow(const Way& way, size_t steps, Registers& registers) {
  Cycle cycles = 0;
  for (size_t step = 0; step < steps; ++step) {
    const Op& op = way.ops[step];
    cycles += IsJump(op) ? chip_.scalar.taken_branch_cycles : op.cycles_left;
    if (IsJump(op)) continue;
    const Varied a = registers[op.rs1];
    const Varied b = registers[op.rs2];
    registers[op.rd] = {Evaluate(op, a.value, b.value), SpreadOf(op, a, b)};
  }
  return cycles;
}

bool Twins::Branch(const Op& op) {
  const SpreadId choice = SpreadOf(op, Register(op.rs1), Register(op.rs2));
  if (choice == kSameOnAll) return false;
  const uint64_t pc = hart_.registers.pc;
  const bool is_taken = Evaluate(op, hart_.registers.x[op.rs1], hart_.registers.x[op.rs2]) != 0;
  const Way own = WayFrom(pc + (is_taken ? op.immediate : op.bytes));
  const Way other = WayFrom(pc + (is_taken ? op.bytes : op.immediate));
  const auto meeting =
      std::find_first_of(own.pcs.begin(), own.pcs.end(), other.pcs.begin(), other.pcs.end());
  if (meeting == own.pcs.end()) RequireSame(choice, "which way they branch");
  const size_t own_steps = meeting - own.pcs.begin();
  const size_t other_steps =
      std::find(other.pcs.begin(), other.pcs.end(), *meeting) - other.pcs.begin();

  Registers mine;
  for (size_t number = 0; number < mine.size(); ++number) mine[number] = Register(number);
  Registers theirs = mine;
  const Cycle taken_cycles = chip_.scalar.taken_branch_cycles;
  const Cycle own_cycles = (is_taken ? taken_cycles : 1) + Follow(own, own_steps, mine);
  const Cycle other_cycles = (is_taken ? 1 : taken_cycles) + Follow(other, other_steps, theirs);
  for (int number = 1; number < kScalarRegisters; ++number) {
    const Varied kept{0, mine[number].spread};
    const Varied changed{theirs[number].value - mine[number].value, theirs[number].spread};
    hart_.registers.x[number] = mine[number].value;
    SetSpread(number, changed.value == 0 && changed.spread == kept.spread
                          ? kept.spread
                          : spreads_.Derive(kChoiceSpread, {{{0, choice}, kept, changed}},
                                            [](const Coordinates&, uint64_t goes_apart, uint64_t x,
                                               uint64_t y) { return goes_apart != 0 ? y : x; }));
  }
  hart_.registers.pc = *meeting;
  hart_.cycle += own_cycles;
  hart_.instructions += 1 + own_steps;
  if (own_steps != other_steps) state_.drift_axes |= spreads_[choice].axes;
  if (own_cycles != other_cycles) {
    state_.doubt.other_cycles += std::abs(static_cast<double>(own_cycles) - other_cycles);
    state_.doubt.axes |= spreads_[choice].axes;
  }
  return true;
}

}  // namespace tpuvp
