#include "models/scalar/hart.h"

#include <algorithm>

namespace tpuvp {
namespace {

// The low bits of funct3 are the logarithm of the width.
uint64_t AccessBytesOf(const Op& op) {
  return uint64_t{1} << (Funct3Of(kScalarOps[op.code].match) & 3);
}

int64_t SignExtended(uint64_t value, uint64_t bytes) {
  const uint64_t spare_bits = 64 - 8 * bytes;
  return static_cast<int64_t>(value << spare_bits) >> spare_bits;
}

// `code` is that of the instruction for 32 bits. Sign extension keeps the unsigned order too.
uint64_t AtomicResult(uint8_t code, int64_t found, int64_t operand) {
  // clang-format off
  switch (code) {
    case ScalarCode("amoadd.w"): return static_cast<uint64_t>(found) + operand;
    case ScalarCode("amoxor.w"): return found ^ operand;
    case ScalarCode("amoand.w"): return found & operand;
    case ScalarCode("amoor.w"): return found | operand;
    case ScalarCode("amomin.w"): return std::min(found, operand);
    case ScalarCode("amomax.w"): return std::max(found, operand);
    case ScalarCode("amominu.w"): return std::min<uint64_t>(found, operand);
    case ScalarCode("amomaxu.w"): return std::max<uint64_t>(found, operand);
    default: return operand;
  }
  // clang-format on
}

}  // namespace

uint32_t Hart::BitsAt(uint64_t pc) const {
  const auto first = memory.At<uint16_t>(pc);
  return InstructionBytes(first) == kCompressedBytes ? first : memory.At<uint32_t>(pc);
}

Op Hart::OpAt(uint64_t pc) {
  Page* page = memory.QuickCodePage(pc);
  if (page == nullptr) page = &memory.CodePage(pc);
  const Op* found = page->code->OpAt(pc % kPageBytes, page->bytes, config_);
  if (found->code == kCrossesPagesCode) return DecodeOp(BitsAt(pc), pc, config_);
  Op op = *found;
  op.instructions_left = 1;
  op.cycles_left -= found[1].cycles_left;
  op.link = Op::kUnlinked;
  return op;
}

DataAccess Hart::AccessOf(const Op& op) const {
  constexpr uint8_t kJalr = ScalarCode("jalr");
  if (op.code == kIllegalCode || op.code == kJalr) return {};
  const uint64_t base = registers.x[op.rs1];
  // clang-format off
  switch (kScalarOps[op.code].form) {
    case ScalarForm::kLoad:
    case ScalarForm::kFloatLoad: return {base + op.immediate, AccessBytesOf(op), /*is_write=*/false};
    case ScalarForm::kStore:
    case ScalarForm::kFloatStore: return {base + op.immediate, AccessBytesOf(op), /*is_write=*/true};
    case ScalarForm::kLoadReserved: return {base, AccessBytesOf(op), /*is_write=*/false};
    case ScalarForm::kAtomic: return {base, AccessBytesOf(op), /*is_write=*/true};
    default: return {};
  }
  // clang-format on
}

std::optional<uint64_t> Hart::Transfer(const Op& op, uint64_t found) {
  constexpr uint8_t kFirstUnsignedLoad = ScalarCode("lbu");
  constexpr uint8_t kWordToDouble = ScalarCode("lr.d") - ScalarCode("lr.w");
  constexpr uint8_t kStoreConditional = ScalarCode("sc.w");
  const DataAccess access = AccessOf(op);
  const int64_t loaded = SignExtended(found, access.bytes);
  const uint64_t operand = registers.x[op.rs2];
  Complete(op.cycles_left, op.bytes);
  switch (kScalarOps[op.code].form) {
    case ScalarForm::kStore:
      return operand;
    case ScalarForm::kFloatStore:
      return registers.f[op.rs2];
    case ScalarForm::kLoad:
      registers.x[op.rd] = op.code < kFirstUnsignedLoad ? loaded : found;
      return std::nullopt;
    case ScalarForm::kFloatLoad:
      registers.f[op.rd] = access.bytes == sizeof(float) ? found | kNanBox : found;
      registers.float_status = FloatStatus::kDirty;
      return std::nullopt;
    case ScalarForm::kLoadReserved:
      registers.x[op.rd] = loaded;
      reservation = access;
      return std::nullopt;
    default:
      break;
  }
  const uint8_t code = op.code - (access.bytes == sizeof(uint64_t) ? kWordToDouble : 0);
  if (code != kStoreConditional) {
    registers.x[op.rd] = loaded;
    return AtomicResult(code, loaded, SignExtended(operand, access.bytes));
  }
  const bool is_reserved =
      reservation.address == access.address && reservation.bytes >= access.bytes;
  reservation = {};
  registers.x[op.rd] = !is_reserved;
  return is_reserved ? std::optional(operand) : std::nullopt;
}

void Hart::TransferInMemory(const Op& op, const DataAccess& access) {
  uint64_t found = 0;
  memory.Read(access.address, &found, access.bytes);
  if (const std::optional<uint64_t> stored = Transfer(op, found)) {
    memory.Write(access.address, &*stored, access.bytes);
  }
}

void Hart::Speculate(Cycle horizon) {
  if (!checkpoint_) checkpoint_ = std::make_unique<Checkpoint>();
  *checkpoint_ = {registers, cycle, instructions, trail.stretch_end(), /*is_live=*/true};
  memory.BeginUndo();
  Run(horizon);
  if (instructions == checkpoint_->instructions) Commit();
}

void Hart::Commit() {
  if (checkpoint_) checkpoint_->is_live = false;
  memory.EndUndo();
}

void Hart::RewindTo(Cycle last) {
  registers = checkpoint_->registers;
  cycle = checkpoint_->cycle;
  instructions = checkpoint_->instructions;
  trail.TakeBackTo(cycle, checkpoint_->stretch_end);
  memory.Undo();
  Commit();
  // Having run once, these need no checks. Only a host that has written memory meanwhile, with
  // nothing to order that, can lead them elsewhere.
  for (Run(last); cycle < last; Run(last)) {
    if (!memory.Holds(registers.pc, kInstructionBytes)) break;
    const Op op = Fetch();
    const DataAccess access = AccessOf(op);
    if (access.bytes > 0 && memory.Holds(access.address, access.bytes)) {
      TransferInMemory(op, access);
    } else if (!Compute(op)) {
      break;
    }
  }
  cycle = std::max(cycle, last);
}

}  // namespace tpuvp
