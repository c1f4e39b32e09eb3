// The scalar core's CSRs.

#include <fmt/core.h>

#include "models/arch/isa/csrs.h"
#include "models/kernel/observer.h"
#include "models/scalar/fast/fast_core.h"
#include "models/scalar/scalar_core.h"

namespace tpuvp {
namespace {

constexpr int kFloatStatusShift = 13;
constexpr uint64_t kStatusSomethingDirty = uint64_t{1} << 63;
constexpr int kFrmShift = 5;
constexpr uint64_t kFflagsMask = 31;
constexpr uint64_t kFrmMask = 7;

constexpr uint64_t kMisa = [] {
  uint64_t bits = uint64_t{2} << 62;  // 64 bits.
  for (const char letter : std::string_view("IMAFDCX")) bits |= uint64_t{1} << (letter - 'A');
  return bits;
}();

bool IsFloatCsr(uint32_t number) {
  constexpr uint32_t kFirst = CsrNumber("fflags");
  constexpr uint32_t kLast = CsrNumber("fcsr");
  return number >= kFirst && number <= kLast;
}

// What these hold comes in messages, which a core that runs ahead has not seen yet.
bool FollowsOtherBlocks(uint32_t number) {
  switch (number) {
    case CsrNumber("mip"):
    case CsrNumber("irq_semaphore"):
    case CsrNumber("fault_cause"):
    case CsrNumber("fault_queue"):
    case CsrNumber("fault_pc"):
    case CsrNumber("fault_descriptor"):
      return true;
    default:
      return IsSelfTestCsr(number) || PerformanceCounters::ConcernsUnits(number);
  }
}

}  // namespace

CoreProgress ScalarCore::progress() const {
  const CoreProgress skipped = fast_ ? fast_->skipped() : CoreProgress{};
  return {skipped.cycles + hart_.cycle - launch_cycle_,
          skipped.instructions + hart_.instructions - traps_taken_};
}

std::optional<uint64_t> ScalarCore::ReadCsr(uint32_t number) const {
  const ScalarRegisters& registers = hart_.registers;
  const Command* fault = faults_.empty() ? nullptr : faults_.front();
  // clang-format off
  switch (number) {
    case CsrNumber("region"): return region_;
    case CsrNumber("time"): return clint_.TimeAt(hart_.cycle);
    case CsrNumber("fflags"): return registers.fflags;
    case CsrNumber("frm"): return registers.frm;
    case CsrNumber("fcsr"): return registers.frm << kFrmShift | registers.fflags;
    case CsrNumber("mstatus"):
      return *traps_.Read(number) | static_cast<uint64_t>(registers.float_status) << kFloatStatusShift |
             (registers.float_status == FloatStatus::kDirty ? kStatusSomethingDirty : 0);
    case CsrNumber("misa"): return kMisa;
    case CsrNumber("mip"): return PendingAt(hart_.cycle);
    case CsrNumber("irq_semaphore"): return level_.value;
    case CsrNumber("fault_cause"): return fault ? static_cast<uint64_t>(fault->fault_cause) : 0;
    case CsrNumber("fault_queue"): return fault ? fault->id.queue : 0;
    case CsrNumber("fault_pc"): return fault ? fault->pc : 0;
    case CsrNumber("fault_descriptor"): return fault ? fault->descriptor_address : 0;
    case CsrNumber("selftest_cells"): return verdict_.cells;
    case CsrNumber("selftest_row"): return verdict_.row;
    case CsrNumber("selftest_col"): return verdict_.col;
    default: break;
  }
  // clang-format on
  if (const auto value = ConstantCsr(number, chip_, place(), torus_)) return value;
  if (const auto value = traps_.Read(number)) return value;
  if (const auto value = performance_.Read(number, progress())) return value;
  // The rest of the table is of features that RISC-V lets a core leave out by reading zero.
  return FindCsr(number) != nullptr ? std::optional<uint64_t>(0) : std::nullopt;
}

bool ScalarCore::WriteCsr(uint32_t number, uint64_t value) {
  if (!IsWritableCsr(number) || FindCsr(number) == nullptr) return false;
  ScalarRegisters& registers = hart_.registers;
  // clang-format off
  switch (number) {
    case CsrNumber("region"): region_ = value; break;
    case CsrNumber("fault_cause"): if (value == 0) ClearFault(); break;
    case CsrNumber("fflags"): registers.fflags = value & kFflagsMask; break;
    case CsrNumber("frm"): registers.frm = value & kFrmMask; break;
    case CsrNumber("fcsr"):
      registers.fflags = value & kFflagsMask;
      registers.frm = value >> kFrmShift & kFrmMask;
      break;
    case CsrNumber("mstatus"):
      registers.float_status = static_cast<FloatStatus>(value >> kFloatStatusShift & 3);
      [[fallthrough]];
    default: if (!traps_.Write(number, value)) performance_.Write(number, value, progress());
  }
  // clang-format on
  return true;
}

bool ScalarCore::ExecuteCsr(const Op& op, Cycle now) {
  constexpr uint32_t kReplace = Funct3Of(kScalarOps[ScalarCode("csrrw")].match);
  constexpr uint32_t kSet = Funct3Of(kScalarOps[ScalarCode("csrrs")].match);
  const ScalarOpInfo& info = kScalarOps[op.code];
  const uint32_t action = Funct3Of(info.match) % 4;
  const bool writes = action == kReplace || op.rs1 != 0;
  const auto number = static_cast<uint32_t>(op.immediate);
  if (FollowsOtherBlocks(number) && !CatchUp(now)) return false;
  if (IsSelfTestCsr(number) && self_tests_in_flight_ > 0) {
    throw Fault("race on a self-test's verdict: wait for a signal behind the test first");
  }
  if (IsFloatCsr(number)) RequireFloats();
  const std::optional<uint64_t> value = ReadCsr(number);
  if (!value) {
    throw ScalarException::Illegal(
        fmt::format("illegal instruction: there is no CSR {:#x}", number));
  }
  if (writes && !IsWritableCsr(number)) {
    throw ScalarException::Illegal(
        fmt::format("illegal instruction: CSR {} is read-only", FindCsr(number)->NameOf(number)));
  }

  const uint64_t operand = info.form == ScalarForm::kCsr ? hart_.registers.x[op.rs1] : op.rs1;
  const Cycle cycle = hart_.cycle;
  constexpr uint32_t kAllocation = CsrNumber("vmem_allocation");
  if (number == kAllocation && writes && run().observer != nullptr) {
    run().observer->OnAllocate(place().peer(), hart_.registers.pc, operand >> 32,
                               static_cast<uint32_t>(operand), cycle);
  }
  hart_.registers.x[op.rd] = *value;
  // The write comes last, so that the next instruction reads from a counter what this one wrote.
  hart_.Complete(1);
  if (!writes) return true;
  WriteCsr(number, action == kReplace ? operand
                   : action == kSet   ? *value | operand
                                      : *value & ~operand);
  if (IsFloatCsr(number)) hart_.registers.float_status = FloatStatus::kDirty;
  constexpr uint32_t kRegion = CsrNumber("region");
  if (number == kRegion && probes_) probes_->OnRegion(region_, cycle);
  return true;
}

}  // namespace tpuvp
