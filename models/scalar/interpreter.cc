// The loop in which a core spends its time.

#include <algorithm>
#include <initializer_list>
#include <limits>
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

template <typename T>
bool Load(ScalarMemory& memory, uint64_t address, uint64_t& result) {
  T value;
  if (!memory.QuickLoad(address, value)) return false;
  result = value;
  return true;
}

template <typename T>
bool LoadFloat(ScalarMemory& memory, uint64_t address, int rd, ScalarRegisters& registers) {
  if (registers.float_status == FloatStatus::kOff || !Load<T>(memory, address, registers.f[rd])) {
    return false;
  }
  if (sizeof(T) == sizeof(float)) registers.f[rd] |= kNanBox;
  registers.float_status = FloatStatus::kDirty;
  return true;
}

template <typename T>
bool StoreFloat(ScalarMemory& memory, uint64_t address, int rs2, const ScalarRegisters& registers) {
  return registers.float_status != FloatStatus::kOff &&
         memory.QuickStore<T>(address, registers.f[rs2]);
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

}  // namespace

// One function, so that the whole state of the loop stays in host registers. Most of its time goes
// to the indirect jumps between routines, so sums, which are two instructions in five, need none.
//
// Entering a run pays for all the rest of it, and leaving early gets back what was not executed.
[[gnu::flatten]] void Hart::Interpret(Op* first, Cycle horizon) {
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
      {kMoveStackRoutine, &&move_stack}});
  // clang-format on
  constexpr uint8_t kSub = ScalarCode("sub");
  constexpr Cycle kLongestCycles = Cycle{1} << 62;
  if (cycle >= horizon || registers.pc % kCompressedBytes != 0) return;
  horizon = cycle + std::min(horizon - cycle, kLongestCycles);

  uint64_t* const x = registers.x.data();
  const int64_t taken_cycles = config_.taken_branch_cycles;
  auto budget = static_cast<int64_t>(horizon - cycle);
  uint64_t executed = instructions;
  uint64_t target = registers.pc;
  uint64_t page_address = target & ~(kPageBytes - 1);
  Page* page = nullptr;
  Op* op = first;
  const auto pc = [&] { return page_address + op->offset; };
  const auto a = [&] { return x[op->rs1]; };
  const auto b = [&] { return x[op->rs2]; };
  const auto d = [&]() -> uint64_t& { return x[op->rd]; };
  const auto immediate = [&] { return static_cast<uint64_t>(int64_t{op->immediate}); };
  const auto address = [&] { return a() + immediate(); };
  const auto leave_by_jump = [&] {
    budget += op->cycles_left - taken_cycles;
    executed -= op->instructions_left - 1;
    trail.NoteJump(horizon - budget, executed);
  };
  // These give the routine to go to. The labels are not constants, which Clang would put in the
  // lambdas themselves.
  const void* stop_routine = &&stop;
  const void* link_routine = &&link;
  const auto dispatch = [&] {
    for (; op->routine == kSumRoutine; ++op) d() = a() + b() + immediate();
    return kRoutineOf[op->routine];
  };
  const auto next = [&] {
    ++op;
    return dispatch();
  };
  const auto enter = [&] {
    budget -= op->cycles_left;
    executed += op->instructions_left;
    return __builtin_expect(budget < 0, 0) ? stop_routine : dispatch();
  };
  const auto follow_link = [&] {
    if (__builtin_expect(op->link == Op::kUnlinked, 0)) return link_routine;
    op += op->link;
    return enter();
  };
  const auto jump = [&] {
    leave_by_jump();
    return follow_link();
  };
  if (op != nullptr) goto* enter();
  goto find_target;

  // clang-format off
auipc: d() = pc() + immediate(); goto* next();

beq: if (a() == b()) goto* jump(); goto* next();
bne: if (a() != b()) goto* jump(); goto* next();
blt: if (Signed(a()) < Signed(b())) goto* jump(); goto* next();
bge: if (Signed(a()) >= Signed(b())) goto* jump(); goto* next();
bltu: if (a() < b()) goto* jump(); goto* next();
bgeu: if (a() >= b()) goto* jump(); goto* next();

lb: if (!Load<int8_t>(memory, address(), d())) goto stop; goto* next();
lh: if (!Load<int16_t>(memory, address(), d())) goto stop; goto* next();
lw: if (!Load<int32_t>(memory, address(), d())) goto stop; goto* next();
ld: if (!Load<int64_t>(memory, address(), d())) goto stop; goto* next();
lbu: if (!Load<uint8_t>(memory, address(), d())) goto stop; goto* next();
lhu: if (!Load<uint16_t>(memory, address(), d())) goto stop; goto* next();
lwu: if (!Load<uint32_t>(memory, address(), d())) goto stop; goto* next();
sb: if (!memory.QuickStore<uint8_t>(address(), b())) goto stop; goto* next();
sh: if (!memory.QuickStore<uint16_t>(address(), b())) goto stop; goto* next();
sw: if (!memory.QuickStore<uint32_t>(address(), b())) goto stop; goto* next();
sd: if (!memory.QuickStore<uint64_t>(address(), b())) goto stop; goto* next();
flw: if (!LoadFloat<uint32_t>(memory, address(), op->rd, registers)) goto stop; goto* next();
fld: if (!LoadFloat<uint64_t>(memory, address(), op->rd, registers)) goto stop; goto* next();
fsw: if (!StoreFloat<uint32_t>(memory, address(), op->rs2, registers)) goto stop; goto* next();
fsd: if (!StoreFloat<uint64_t>(memory, address(), op->rs2, registers)) goto stop; goto* next();

slti: d() = Signed(a()) < Signed(immediate()); goto* next();
sltiu: d() = a() < immediate(); goto* next();
xori: d() = a() ^ immediate(); goto* next();
ori: d() = a() | immediate(); goto* next();
andi: d() = a() & immediate(); goto* next();
slli: d() = a() << immediate(); goto* next();
srli: d() = a() >> immediate(); goto* next();
srai: d() = Signed(a()) >> immediate(); goto* next();
addiw: d() = Word(a() + immediate()); goto* next();
slliw: d() = Word(a() << immediate()); goto* next();
srliw: d() = Word(static_cast<uint32_t>(a()) >> immediate()); goto* next();
sraiw: d() = Signed(Word(a())) >> immediate(); goto* next();

sub: d() = a() - b(); goto* next();
sll: d() = a() << (b() % 64); goto* next();
slt: d() = Signed(a()) < Signed(b()); goto* next();
sltu: d() = a() < b(); goto* next();
xor_: d() = a() ^ b(); goto* next();
srl: d() = a() >> (b() % 64); goto* next();
sra: d() = Signed(a()) >> (b() % 64); goto* next();
or_: d() = a() | b(); goto* next();
and_: d() = a() & b(); goto* next();
addw: d() = Word(a() + b()); goto* next();
subw: d() = Word(a() - b()); goto* next();
sllw: d() = Word(a() << (b() % 32)); goto* next();
srlw: d() = Word(static_cast<uint32_t>(a()) >> (b() % 32)); goto* next();
sraw: d() = Signed(Word(a())) >> (b() % 32); goto* next();

mul: d() = a() * b(); goto* next();
mulh: d() = Int128{Signed(a())} * Signed(b()) >> 64; goto* next();
mulhsu: d() = Int128{Signed(a())} * b() >> 64; goto* next();
mulhu: d() = Uint128{a()} * b() >> 64; goto* next();
mulw: d() = Word(a() * b()); goto* next();
div: d() = Divide<int64_t>(a(), b()); goto* next();
divu: d() = Divide<uint64_t>(a(), b()); goto* next();
divw: d() = Divide<int32_t>(a(), b()); goto* next();
divuw: d() = Divide<uint32_t>(a(), b()); goto* next();
rem: d() = Remainder<int64_t>(a(), b()); goto* next();
remu: d() = Remainder<uint64_t>(a(), b()); goto* next();
remw: d() = Remainder<int32_t>(a(), b()); goto* next();
remuw: d() = Remainder<uint32_t>(a(), b()); goto* next();

  // clang-format on
floating_point:
  if (!ExecuteFloat(*op, registers)) goto stop;
  goto* next();
move_stack:
  target = op->code == kSub ? a() - b() : a() + b() + immediate();
  if (target < stack_limit && a() >= stack_limit) goto stop;
  d() = target;
fence:
  goto* next();

jalr:
  target = address() & ~uint64_t{1};
  d() = pc() + op->bytes;
  leave_by_jump();
  goto jump_far;
jal:
  d() = pc() + op->bytes;
  goto* jump();
run_end:
  goto* follow_link();

link:
  target = pc() + immediate();
  if (page != nullptr && target - page_address < kPageBytes) {
    const Op* known = page->code->Find(target % kPageBytes);
    // A jump to an illegal instruction always comes this way, so that it can be blamed.
    if (known != nullptr && known->code != kIllegalCode)
      op->link = static_cast<int16_t>(known - op);
  }
  if (op->routine == kRunEndRoutine) goto find_target;
jump_far:
  jump_pc = pc();
  jump_target = target;
find_target:
  if (budget <= 0 || (page = memory.QuickCodePage(target)) == nullptr) goto finish;
  page_address = target & ~(kPageBytes - 1);
  op = page->code->OpAt(target % kPageBytes, page->bytes, config_);
  goto* enter();

stop:
  budget += op->cycles_left;
  executed -= op->instructions_left;
  target = pc();
finish:
  registers.pc = target;
  cycle = horizon - budget;
  instructions = executed;
}

}  // namespace tpuvp
