// The loop in which a core spends its time.

#include <algorithm>
#include <initializer_list>
#include <limits>
#include <tuple>
#include <type_traits>
#include <utility>

#include "models/scalar/float/float_instructions.h"
#include "models/scalar/hart.h"

namespace tpuvp {
namespace {

__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

// Sign-extends the low 32 bits.
constexpr uint64_t Word(uint64_t value) { return static_cast<int32_t>(value); }
constexpr int64_t Signed(uint64_t value) { return static_cast<int64_t>(value); }

template <typename T>
constexpr bool Overflows(T a, T b) {
  return std::is_signed_v<T> && a == std::numeric_limits<T>::min() && b == static_cast<T>(-1);
}

// RISC-V division never traps.
template <typename T>
uint64_t Divide(uint64_t dividend, uint64_t divisor) {
  const auto a = static_cast<T>(dividend);
  const auto b = static_cast<T>(divisor);
  if (b == 0) return ~uint64_t{0};
  return static_cast<std::make_signed_t<T>>(Overflows(a, b) ? a : a / b);
}

template <typename T>
uint64_t Remainder(uint64_t dividend, uint64_t divisor) {
  const auto a = static_cast<T>(dividend);
  const auto b = static_cast<T>(divisor);
  if (Overflows(a, b)) return 0;
  return static_cast<std::make_signed_t<T>>(b == 0 ? a : a % b);
}

// A core's memory without the bytes in which its twins differ.
struct CommonMemory {
  template <typename T>
  bool Differs(uint64_t address) const {
    const uint64_t offset = address - memory.base();
    T marks = 0;
    if (offset < memory.size_bytes())
      __builtin_memcpy(&marks, differing_bytes + offset, sizeof marks);
    return marks != 0;
  }
  template <typename T>
  bool QuickLoad(uint64_t address, T& value) {
    return !Differs<T>(address) && memory.QuickLoad(address, value);
  }
  template <typename T>
  bool QuickStore(uint64_t address, T value) {
    return !Differs<T>(address) && memory.QuickStore(address, value);
  }

  ScalarMemory& memory;
  const uint8_t* differing_bytes;
};

template <typename T, typename Memory>
bool Load(Memory& memory, uint64_t address, uint64_t& result) {
  T value;
  if (!memory.QuickLoad(address, value)) return false;
  result = value;
  return true;
}

template <typename T, typename Memory>
bool Store(Memory& memory, uint64_t address, uint64_t value) {
  return memory.QuickStore(address, static_cast<T>(value));
}

template <typename T, typename Memory>
bool LoadFloat(Memory& memory, uint64_t address, int rd, ScalarRegisters& registers) {
  if (registers.float_status == FloatStatus::kOff || !Load<T>(memory, address, registers.f[rd])) {
    return false;
  }
  if (sizeof(T) == sizeof(float)) registers.f[rd] |= kNanBox;
  registers.float_status = FloatStatus::kDirty;
  return true;
}

template <typename T, typename Memory>
bool StoreFloat(Memory& memory, uint64_t address, int rs2, const ScalarRegisters& registers) {
  return registers.float_status != FloatStatus::kOff && Store<T>(memory, address, registers.f[rs2]);
}

using Routines = std::array<const void*, kRoutines>;

[[gnu::noinline]] Routines RoutinesOf(
    std::initializer_list<std::pair<const char*, const void*>> by_mnemonic,
    std::initializer_list<std::pair<uint8_t, const void*>> others) {
  Routines table{};
  for (const auto& [mnemonic, routine] : by_mnemonic) table[ScalarCode(mnemonic)] = routine;
  for (const auto& [number, routine] : others) table[number] = routine;
  return table;
}

// The loop's state. As one local without references, it stays in host registers.
template <bool kHasTwins>
struct Cursor {
  uint64_t pc() const { return page_address + op->offset; }
  uint64_t a() const { return x[op->rs1]; }
  uint64_t b() const { return x[op->rs2]; }
  uint64_t& d() const { return x[op->rd]; }
  uint64_t immediate() const { return int64_t{op->immediate}; }
  uint64_t address() const { return a() + immediate(); }
  bool MeetsTwins() const {
    return kHasTwins && (differing[op->rs1] | differing[op->rs2] | differing[op->rd]) != 0;
  }

  void LeaveByJump() {
    budget += op->cycles_left - taken_cycles;
    executed -= op->instructions_left - 1;
    trail->NoteJump(horizon - budget, executed);
  }

  // These give the routine to go to.
  const void* Dispatch() {
    for (; !MeetsTwins() && op->routine == kSumRoutine; ++op) d() = a() + b() + immediate();
    return routines[MeetsTwins() ? kCoreRoutine : op->routine];
  }
  const void* Next() {
    ++op;
    return Dispatch();
  }
  const void* Enter() {
    budget -= op->cycles_left;
    executed += op->instructions_left;
    return __builtin_expect(budget < 0, 0) ? routines[kCoreRoutine] : Dispatch();
  }
  const void* FollowLink() {
    if (__builtin_expect(op->link == Op::kUnlinked, 0)) return link_routine;
    op += op->link;
    return Enter();
  }
  const void* Jump() {
    LeaveByJump();
    return FollowLink();
  }

  Op* op;
  uint64_t page_address;
  int64_t budget;  // Cycles left before the horizon.
  uint64_t executed;
  uint64_t* const x;
  Trail* const trail;
  const Cycle horizon;
  const int64_t taken_cycles;
  const void* const* const routines;
  const void* const link_routine;
  const uint32_t* const differing;
};

}  // namespace

// Most of its time goes to the indirect jumps between routines, so sums, which are two instructions
// in five, need none.
//
// Entering a run pays for all the rest of it, and leaving early gets back what was not executed.
template <bool kHasTwins>
[[gnu::flatten]] void Hart::Interpret(Op* first, Cycle horizon, Rehearser* rehearser) {
  // clang-format off
  static const Routines kRoutineOf = RoutinesOf({
      {"auipc", &&auipc}, {"beq", &&beq}, {"bne", &&bne}, {"blt", &&blt},
      {"bge", &&bge}, {"bltu", &&bltu}, {"bgeu", &&bgeu}, {"lb", &&lb},
      {"lh", &&lh}, {"lw", &&lw}, {"ld", &&ld}, {"lbu", &&lbu},
      {"lhu", &&lhu}, {"lwu", &&lwu}, {"sb", &&sb}, {"sh", &&sh},
      {"sw", &&sw}, {"sd", &&sd}, {"flw", &&flw}, {"fld", &&fld},
      {"fsw", &&fsw}, {"fsd", &&fsd}, {"slti", &&slti}, {"sltiu", &&sltiu},
      {"xori", &&xori}, {"ori", &&ori}, {"andi", &&andi}, {"slli", &&slli},
      {"srli", &&srli}, {"srai", &&srai}, {"addiw", &&addiw}, {"slliw", &&slliw},
      {"srliw", &&srliw}, {"sraiw", &&sraiw}, {"sub", &&sub}, {"sll", &&sll},
      {"slt", &&slt}, {"sltu", &&sltu}, {"xor", &&xor_}, {"srl", &&srl},
      {"sra", &&sra}, {"or", &&or_}, {"and", &&and_}, {"addw", &&addw},
      {"subw", &&subw}, {"sllw", &&sllw}, {"srlw", &&srlw}, {"sraw", &&sraw},
      {"mul", &&mul}, {"mulh", &&mulh}, {"mulhsu", &&mulhsu}, {"mulhu", &&mulhu},
      {"mulw", &&mulw}, {"div", &&div}, {"divu", &&divu}, {"divw", &&divw},
      {"divuw", &&divuw}, {"rem", &&rem}, {"remu", &&remu}, {"remw", &&remw},
      {"remuw", &&remuw}, {"jal", &&jal}, {"jalr", &&jalr},
      // A store drops the decoded form of what it overwrites, so fence.i has nothing to do.
      {"fence", &&fence}, {"fence.i", &&fence}}, {
      {kCoreRoutine, &&stop}, {kRunEndRoutine, &&run_end}, {kFloatRoutine, &&floating_point},
      {kMoveStackRoutine, &&move_stack}, {kTpuRoutine, &&tpu}});
  // clang-format on
  constexpr uint8_t kSub = ScalarCode("sub");
  constexpr Cycle kLongestCycles = Cycle{1} << 62;
  if (cycle >= horizon || registers.pc % kCompressedBytes != 0) return;
  horizon = cycle + std::min(horizon - cycle, kLongestCycles);

  uint64_t target = registers.pc;
  Page* page = nullptr;
  CommonMemory common{memory, differing_bytes};
  auto& data = std::get<kHasTwins>(std::tie(memory, common));
  Cursor<kHasTwins> at{
      first,        target & ~(kPageBytes - 1),  static_cast<int64_t>(horizon - cycle),
      instructions, registers.x.data(),          &trail,
      horizon,      config_.taken_branch_cycles, kRoutineOf.data(),
      &&link,       differing_registers};
  if (at.op != nullptr) goto* at.Enter();
  goto find_target;

  // clang-format off
auipc: at.d() = at.pc() + at.immediate(); goto* at.Next();

beq: if (at.a() == at.b()) goto* at.Jump(); goto* at.Next();
bne: if (at.a() != at.b()) goto* at.Jump(); goto* at.Next();
blt: if (Signed(at.a()) < Signed(at.b())) goto* at.Jump(); goto* at.Next();
bge: if (Signed(at.a()) >= Signed(at.b())) goto* at.Jump(); goto* at.Next();
bltu: if (at.a() < at.b()) goto* at.Jump(); goto* at.Next();
bgeu: if (at.a() >= at.b()) goto* at.Jump(); goto* at.Next();

lb: if (!Load<int8_t>(data, at.address(), at.d())) goto stop; goto* at.Next();
lh: if (!Load<int16_t>(data, at.address(), at.d())) goto stop; goto* at.Next();
lw: if (!Load<int32_t>(data, at.address(), at.d())) goto stop; goto* at.Next();
ld: if (!Load<int64_t>(data, at.address(), at.d())) goto stop; goto* at.Next();
lbu: if (!Load<uint8_t>(data, at.address(), at.d())) goto stop; goto* at.Next();
lhu: if (!Load<uint16_t>(data, at.address(), at.d())) goto stop; goto* at.Next();
lwu: if (!Load<uint32_t>(data, at.address(), at.d())) goto stop; goto* at.Next();
sb: if (!Store<uint8_t>(data, at.address(), at.b())) goto stop; goto* at.Next();
sh: if (!Store<uint16_t>(data, at.address(), at.b())) goto stop; goto* at.Next();
sw: if (!Store<uint32_t>(data, at.address(), at.b())) goto stop; goto* at.Next();
sd: if (!Store<uint64_t>(data, at.address(), at.b())) goto stop; goto* at.Next();
flw: if (!LoadFloat<uint32_t>(data, at.address(), at.op->rd, registers)) goto stop; goto* at.Next();
fld: if (!LoadFloat<uint64_t>(data, at.address(), at.op->rd, registers)) goto stop; goto* at.Next();
fsw: if (!StoreFloat<uint32_t>(data, at.address(), at.op->rs2, registers)) goto stop; goto* at.Next();
fsd: if (!StoreFloat<uint64_t>(data, at.address(), at.op->rs2, registers)) goto stop; goto* at.Next();

slti: at.d() = Signed(at.a()) < Signed(at.immediate()); goto* at.Next();
sltiu: at.d() = at.a() < at.immediate(); goto* at.Next();
xori: at.d() = at.a() ^ at.immediate(); goto* at.Next();
ori: at.d() = at.a() | at.immediate(); goto* at.Next();
andi: at.d() = at.a() & at.immediate(); goto* at.Next();
slli: at.d() = at.a() << at.immediate(); goto* at.Next();
srli: at.d() = at.a() >> at.immediate(); goto* at.Next();
srai: at.d() = Signed(at.a()) >> at.immediate(); goto* at.Next();
addiw: at.d() = Word(at.a() + at.immediate()); goto* at.Next();
slliw: at.d() = Word(at.a() << at.immediate()); goto* at.Next();
srliw: at.d() = Word(static_cast<uint32_t>(at.a()) >> at.immediate()); goto* at.Next();
sraiw: at.d() = Signed(Word(at.a())) >> at.immediate(); goto* at.Next();

sub: at.d() = at.a() - at.b(); goto* at.Next();
sll: at.d() = at.a() << (at.b() % 64); goto* at.Next();
slt: at.d() = Signed(at.a()) < Signed(at.b()); goto* at.Next();
sltu: at.d() = at.a() < at.b(); goto* at.Next();
xor_: at.d() = at.a() ^ at.b(); goto* at.Next();
srl: at.d() = at.a() >> (at.b() % 64); goto* at.Next();
sra: at.d() = Signed(at.a()) >> (at.b() % 64); goto* at.Next();
or_: at.d() = at.a() | at.b(); goto* at.Next();
and_: at.d() = at.a() & at.b(); goto* at.Next();
addw: at.d() = Word(at.a() + at.b()); goto* at.Next();
subw: at.d() = Word(at.a() - at.b()); goto* at.Next();
sllw: at.d() = Word(at.a() << (at.b() % 32)); goto* at.Next();
srlw: at.d() = Word(static_cast<uint32_t>(at.a()) >> (at.b() % 32)); goto* at.Next();
sraw: at.d() = Signed(Word(at.a())) >> (at.b() % 32); goto* at.Next();

mul: at.d() = at.a() * at.b(); goto* at.Next();
mulh: at.d() = Int128{Signed(at.a())} * Signed(at.b()) >> 64; goto* at.Next();
mulhsu: at.d() = Int128{Signed(at.a())} * at.b() >> 64; goto* at.Next();
mulhu: at.d() = Uint128{at.a()} * at.b() >> 64; goto* at.Next();
mulw: at.d() = Word(at.a() * at.b()); goto* at.Next();
div: at.d() = Divide<int64_t>(at.a(), at.b()); goto* at.Next();
divu: at.d() = Divide<uint64_t>(at.a(), at.b()); goto* at.Next();
divw: at.d() = Divide<int32_t>(at.a(), at.b()); goto* at.Next();
divuw: at.d() = Divide<uint32_t>(at.a(), at.b()); goto* at.Next();
rem: at.d() = Remainder<int64_t>(at.a(), at.b()); goto* at.Next();
remu: at.d() = Remainder<uint64_t>(at.a(), at.b()); goto* at.Next();
remw: at.d() = Remainder<int32_t>(at.a(), at.b()); goto* at.Next();
remuw: at.d() = Remainder<uint32_t>(at.a(), at.b()); goto* at.Next();

  // clang-format on
floating_point:
  if (!ExecuteFloat(*at.op, registers)) goto stop;
  goto* at.Next();
move_stack:
  target = at.op->code == kSub ? at.a() - at.b() : at.a() + at.b() + at.immediate();
  if (target < stack_limit && at.a() >= stack_limit) goto stop;
  at.d() = target;
fence:
  goto* at.Next();
tpu:
  if (rehearser == nullptr) goto stop;
  registers.pc = at.pc();
  cycle = horizon - at.budget - at.op->cycles_left;
  instructions = at.executed - at.op->instructions_left;
  if (!rehearser->PassOver(*at.op)) goto stop;
  ++at.op;
  goto* at.FollowLink();

jalr:
  target = at.address() & ~uint64_t{1};
  at.d() = at.pc() + at.op->bytes;
  at.LeaveByJump();
  goto jump_far;
jal:
  at.d() = at.pc() + at.op->bytes;
  goto* at.Jump();
run_end:
  goto* at.FollowLink();

link:
  target = at.pc() + at.immediate();
  if (page != nullptr && target - at.page_address < kPageBytes) {
    const Op* known = page->code->Find(target % kPageBytes);
    // A jump to an illegal instruction always comes this way, so that it can be blamed.
    if (known != nullptr && known->code != kIllegalCode)
      at.op->link = static_cast<int16_t>(known - at.op);
  }
  if (at.op->routine == kRunEndRoutine) goto find_target;
jump_far:
  jump_pc = at.pc();
  jump_target = target;
find_target:
  if (at.budget <= 0 || (page = memory.QuickCodePage(target)) == nullptr) goto finish;
  at.page_address = target & ~(kPageBytes - 1);
  at.op = page->code->OpAt(target % kPageBytes, page->bytes, config_);
  goto* at.Enter();

stop:
  at.budget += at.op->cycles_left;
  at.executed -= at.op->instructions_left;
  target = at.pc();
finish:
  registers.pc = target;
  cycle = horizon - at.budget;
  instructions = at.executed;
}

void Hart::Run(Cycle horizon, Rehearser* rehearser) {
  differing_bytes != nullptr ? Interpret<true>(nullptr, horizon, rehearser)
                             : Interpret<false>(nullptr, horizon, rehearser);
}

bool Hart::Compute(const Op& op) {
  const uint64_t before = instructions;
  Op run[] = {op, RunEndAfter(op)};
  Interpret</*kHasTwins=*/false>(run, cycle + op.cycles_left, nullptr);
  return instructions != before;
}

}  // namespace tpuvp
