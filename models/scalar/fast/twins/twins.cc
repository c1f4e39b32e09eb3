#include "models/scalar/fast/twins/twins.h"

#include <algorithm>
#include <string>
#include <utility>

#include "models/arch/isa/csrs.h"
#include "models/arch/isa/operand_syntax.h"
#include "models/scalar/fast/digest.h"

namespace tpuvp {
namespace {

constexpr uint64_t kMaxTableBytes = 1 << 20;

bool IsCounter(uint32_t csr) {
  constexpr uint32_t kCounters = 32;
  constexpr uint32_t kFirst = CsrNumber("cycle");
  constexpr uint32_t kFirstOfMachine = CsrNumber("mcycle");
  return csr - kFirst < kCounters || csr - kFirstOfMachine < kCounters;
}

}  // namespace

double Doubt::CyclesIn(Cycle run_cycles) const {
  double cycles = 0;
  for (int resource = 0; resource < kResources; ++resource) {
    if (surplus_cycles[resource] == 0) continue;
    const double share = surplus_cycles[resource] / work_cycles[resource];
    cycles = std::max(cycles, std::min(surplus_cycles[resource], share * run_cycles));
  }
  return cycles + other_cycles;
}

Twins::Twins(Hart& hart, const Place& place, const ChipConfig& chip, Shortcuts& shortcuts)
    : hart_(hart),
      place_(place),
      chip_(chip),
      shortcuts_(shortcuts),
      spreads_(shortcuts.spreads),
      calculator_(chip.scalar, hart.memory.image()),
      memory_(hart.memory, spreads_) {
  hart.differing_registers = state_.registers.data();
  hart.differing_bytes = memory_.marks();
}

void Twins::BeginUndo() {
  saved_ = state_;
  memory_.BeginUndo();
}

void Twins::Undo() {
  state_ = saved_;
  memory_.Undo();
}

void Twins::SetSpread(int number, SpreadId spread) {
  if (number == kDiscardRegister) return;
  if (spreads_.is_full()) RequireSame(spread, "too many of their values");
  state_.registers[number] = spread;
}

void Twins::RequireSameAlong(AxisSet differing, const char* what) const {
  if (differing == 0) return;
  shortcuts_.GiveUp({differing, /*stops_skipping=*/false,
                     std::string("the chips differ in ") + what, place_.peer(),
                     hart_.registers.pc});
}

void Twins::RequireSameBytes(uint64_t address, uint64_t bytes, const char* what) {
  if (!hart_.memory.Holds(address, bytes) || !memory_.HasCellIn(address, bytes)) return;
  for (uint64_t i = 0; i < bytes; ++i) RequireSame(memory_.Read(address + i, 1).spread, what);
}

bool Twins::Execute(const Op& op) {
  constexpr uint8_t kJalr = ScalarCode("jalr");
  if (op.code >= kIllegalCode) return false;
  switch (kScalarOps[op.code].form) {
    case ScalarForm::kRegister:
    case ScalarForm::kImmediate:
    case ScalarForm::kShift:
    case ScalarForm::kShiftWord:
    case ScalarForm::kUpper:
      SetSpread(op.rd, SpreadOf(op, Register(op.rs1), Register(op.rs2)));
      return hart_.Compute(op);
    case ScalarForm::kBranch:
      return Branch(op);
    case ScalarForm::kLoad:
      if (op.code == kJalr) CheckOthers(op);
      return false;
    case ScalarForm::kStore:
    case ScalarForm::kDescriptor:
    case ScalarForm::kQueueDescriptor:
    case ScalarForm::kQueueSemaphore:
      return false;
    default:
      CheckOthers(op);
      return false;
  }
}

void Twins::Access(const Op& op, const DataAccess& access) {
  const ScalarForm form = kScalarOps[op.code].form;
  if (form == ScalarForm::kLoad) return Load(op, access);
  if (form != ScalarForm::kStore) return;
  RequireSame(state_.registers[op.rs1], "where they store");
  memory_.Write(access.address, access.bytes, Register(op.rs2));
}

// Floats, atomics, CSRs, jumps and calls to the host all need operands that do not differ.
void Twins::CheckOthers(const Op& op) {
  constexpr int kFirstArgument = 10;
  constexpr int kCallNumber = 17;
  constexpr uint64_t kWriteCall = 64;
  constexpr uint8_t kEcall = ScalarCode("ecall");
  constexpr uint8_t kEbreak = ScalarCode("ebreak");
  const auto require = [&](int number) {
    RequireSame(state_.registers[number], "an operand that is not followed");
  };
  if (op.code == kEcall || op.code == kEbreak) {
    RequireWholeVisits();
    const bool writes = op.code == kEcall && hart_.registers.x[kCallNumber] == kWriteCall;
    const int arguments = writes ? 3 : op.code == kEbreak ? 2 : 1;
    for (int i = 0; i < arguments; ++i) require(kFirstArgument + i);
    if (op.code == kEcall) require(kCallNumber);
    return;
  }
  const ScalarForm form = kScalarOps[op.code].form;
  const std::string_view letters = SyntaxOf(form).letters;
  for (const char letter : letters) {
    if (letter == '1' || letter == 'm' || letter == 'a') require(op.rs1);
    if (letter == '2') require(op.rs2);
    if (letter == '3') require(op.rs3());
  }
  if (const DataAccess access = hart_.AccessOf(op); access.bytes > 0) {
    RequireSameBytes(access.address, access.bytes, "an operand that is not followed");
  }
  if (letters.empty() || letters[0] != 'd') return;
  const bool is_csr = form == ScalarForm::kCsr || form == ScalarForm::kCsrImmediate;
  if (is_csr && op.rd != kDiscardRegister && IsCounter(op.immediate)) {
    RequireSameAlong(state_.drift_axes | state_.doubt.axes, "what their counters hold");
  }
  SetSpread(op.rd, is_csr ? IdentitySpread(op.immediate) : kSameOnAll);
}

SpreadId Twins::IdentitySpread(uint32_t csr) {
  constexpr uint32_t kHartId = CsrNumber("mhartid");
  constexpr uint32_t kChipId = CsrNumber("chip_id");
  constexpr uint32_t kChipX = CsrNumber("chip_x");
  if (csr != kHartId && csr != kChipId && csr - kChipX >= kTorusAxes) return kSameOnAll;
  const Fold& fold = spreads_.fold();
  const auto value_on = [&](const Coordinates& twin, uint64_t, uint64_t, uint64_t) -> uint64_t {
    if (csr != kHartId && csr != kChipId) return twin[csr - kChipX];
    return fold.topology().ChipAt(twin) * (csr == kHartId ? chip_.core.count : 1);
  };
  return spreads_.Derive(kIdentitySpread, {{{csr}}}, value_on, fold.axes());
}

uint64_t Twins::Evaluate(Op op, uint64_t a, uint64_t b) {
  ScalarRegisters& registers = calculator_.registers;
  registers.x[op.rs2] = b;
  registers.x[op.rs1] = a;
  registers.pc = op.offset;
  calculator_.cycle = 0;
  const bool is_branch = kScalarOps[op.code].form == ScalarForm::kBranch;
  if (is_branch) op.immediate = 0;
  calculator_.Compute(op);
  return is_branch ? registers.pc == op.offset : registers.x[op.rd];
}

SpreadId Twins::SpreadOf(const Op& op, Varied a, Varied b) {
  if (a.spread == kSameOnAll && b.spread == kSameOnAll) return kSameOnAll;
  switch (op.code) {
    case ScalarCode("addi"):
    case ScalarCode("add"):
      return spreads_.Sum(a.spread, b.spread);
    case ScalarCode("sub"):
      return spreads_.Sum(a.spread, b.spread, ~uint64_t{0});
    case ScalarCode("slli"):
      return spreads_.Sum(kSameOnAll, a.spread, uint64_t{1} << op.immediate);
    case ScalarCode("mul"):
      if (a.spread == kSameOnAll) return spreads_.Sum(kSameOnAll, b.spread, a.value);
      if (b.spread == kSameOnAll) return spreads_.Sum(kSameOnAll, a.spread, b.value);
      break;
    default:
      break;
  }
  const bool is_branch = kScalarOps[op.code].form == ScalarForm::kBranch;
  const Varied immediate{is_branch ? 0 : static_cast<uint64_t>(op.immediate)};
  // Neighbouring twins often have the same operands.
  std::array<uint64_t, 3> last = {};
  bool has_last = false;
  return spreads_.Derive(op.code, {a, b, immediate},
                         [&](const Coordinates&, uint64_t x, uint64_t y, uint64_t) {
                           if (!std::exchange(has_last, true) || x != last[0] || y != last[1]) {
                             last = {x, y, Evaluate(op, x, y)};
                           }
                           return last[2];
                         });
}

void Twins::Load(const Op& op, const DataAccess& access) {
  constexpr uint8_t kFirstUnsigned = ScalarCode("lbu");
  const auto bytes = static_cast<int>(access.bytes);
  const SpreadId place = state_.registers[op.rs1];
  Varied loaded = memory_.Read(access.address, bytes);
  if (place != kSameOnAll) loaded.spread = LookUp({access.address, place}, bytes);
  if (loaded.spread != kSameOnAll && op.code < kFirstUnsigned && bytes < 8) {
    const uint64_t sign = uint64_t{1} << (8 * bytes - 1);
    if (loaded.value + spreads_[loaded.spread].most >= sign) {
      loaded.spread = spreads_.Derive(
          kSignedSpread, {{loaded, {sign}}},
          [](const Coordinates&, uint64_t x, uint64_t bit, uint64_t) { return (x ^ bit) - bit; });
    }
  }
  SetSpread(op.rd, loaded.spread);
}

// Each twin loads its own entry of a table that they all have.
SpreadId Twins::LookUp(Varied address, int bytes) {
  const Spread& spread = spreads_[address.spread];
  const uint64_t first = address.value + spread.least;
  const uint64_t span = static_cast<uint64_t>(spread.most) - spread.least;
  if (span > kMaxTableBytes || !hart_.memory.Holds(first, span + bytes) ||
      memory_.HasCellIn(first, span + bytes)) {
    RequireSame(address.spread, "where they load");
  }
  std::vector<uint8_t> table(span + bytes);
  hart_.memory.Read(first, table.data(), table.size());
  const Varied contents{Digest().AddBytes(table.data(), table.size()).value()};
  return spreads_.Derive(kTableSpread, {{{address.value - first, address.spread}, contents}},
                         [&](const Coordinates&, uint64_t offset, uint64_t, uint64_t) {
                           uint64_t entry = 0;
                           std::memcpy(&entry, &table[offset], bytes);
                           return entry;
                         });
}

}  // namespace tpuvp
