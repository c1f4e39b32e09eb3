#include "models/scalar/scalar_probes.h"

#include <fmt/core.h>

#include <utility>

#include "models/arch/isa/csrs.h"
#include "models/arch/isa/scalar_isa.h"
#include "models/scalar/scalar_core.h"

namespace tpuvp {
namespace {

// Those that only the core itself changes. It may be ahead of what other blocks do to the rest.
constexpr std::string_view kProbedCsrs[] = {"mstatus", "mie",    "mtvec", "mscratch",
                                            "mepc",    "mcause", "mtval", "fcsr"};
// A handler need never return.
constexpr size_t kMaxNestedTraps = 16;

std::string_view NameOf(Interrupt interrupt) {
  // clang-format off
  switch (interrupt) {
    case Interrupt::kSoftware: return "software interrupt";
    case Interrupt::kTimer: return "timer interrupt";
    case Interrupt::kSemaphore: return "semaphore interrupt";
    case Interrupt::kUnitFault: return "unit fault interrupt";
  }
  // clang-format on
  return "interrupt";
}

std::string_view NameOf(ExceptionCause cause) {
  // clang-format off
  switch (cause) {
    case ExceptionCause::kFetchAccess: return "fetch fault";
    case ExceptionCause::kIllegalInstruction: return "illegal instruction";
    case ExceptionCause::kBreakpoint: return "breakpoint";
    case ExceptionCause::kLoadMisaligned: return "misaligned load";
    case ExceptionCause::kLoadAccess: return "load fault";
    case ExceptionCause::kStoreMisaligned: return "misaligned store";
    case ExceptionCause::kStoreAccess: return "store fault";
    case ExceptionCause::kEnvironmentCall: return "ecall";
  }
  // clang-format on
  return "exception";
}

}  // namespace

ScalarProbes::ScalarProbes(TraceScope scope)
    : pc_(scope.Number("pc", 32)),
      region_(scope.Number("region", 64)),
      function_(scope.Text("function")),
      trap_(scope.Text("trap")) {
  for (uint32_t number = 1; number < kScalarRegisters; ++number) {
    const NumberProbe probe = scope.Child("registers").Number(kRegisterNames[number], 64);
    if (probe) registers_.push_back({number, probe});
  }
  for (const std::string_view name : kProbedCsrs) {
    const NumberProbe probe = scope.Child("csrs").Number(name, 64);
    if (probe) csrs_.push_back({CsrNumber(name), probe});
  }
}

void ScalarProbes::Restart() {
  for (Register& each : registers_) each.shown = 0;
  for (Register& each : csrs_) each.shown = 0;
}

void ScalarProbes::OnLaunch(const CodeMap& code, Cycle cycle) {
  code_ = &code;
  function_range_ = {};
  traps_.clear();
  trap_.Set(cycle, "");
}

void ScalarProbes::OnInstruction(const ScalarCore& core) {
  const Hart& hart = core.hart();
  const uint64_t pc = hart.registers.pc;
  pc_.Set(hart.cycle, pc);
  if (function_ && (pc < function_range_.first || pc >= function_range_.end)) {
    function_range_ = code_->FunctionRangeAt(pc);
    function_.Set(hart.cycle, code_->FunctionNameAt(pc));
  }
  for (Register& each : registers_) each.Show(hart.registers.x[each.number], hart.cycle);
  for (Register& each : csrs_) each.Show(core.ReadCsr(each.number).value(), hart.cycle);
}

void ScalarProbes::OnTrap(uint64_t mcause, uint64_t pc, Cycle cycle) {
  if (!trap_) return;
  const std::string_view name = (mcause & kInterruptFlag) != 0
                                    ? NameOf(static_cast<Interrupt>(mcause & ~kInterruptFlag))
                                    : NameOf(static_cast<ExceptionCause>(mcause));
  if (traps_.size() == kMaxNestedTraps) traps_.erase(traps_.begin());
  traps_.push_back(fmt::format("{} at {}", name, BriefSourceOf(code_->program(), pc)));
  trap_.Set(cycle, traps_.back());
}

void ScalarProbes::OnTrapReturn(Cycle cycle) {
  if (!traps_.empty()) traps_.pop_back();
  trap_.Set(cycle, traps_.empty() ? "" : traps_.back());
}

void ScalarProbes::Register::Show(uint64_t value, Cycle cycle) {
  if (std::exchange(shown, value) != value) probe.Set(cycle, value);
}

}  // namespace tpuvp
