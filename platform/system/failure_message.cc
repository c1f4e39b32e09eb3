#include "platform/system/failure_message.h"

#include <fmt/core.h>

#include "models/arch/isa/scalar_isa.h"

namespace tpuvp {

std::string FailureMessage(const Failure& failure, const ProgramImage& program) {
  const auto has_line = [&](uint64_t pc) {
    return program.SourceOf(pc).find(':') != std::string::npos;
  };
  const uint64_t previous_pc = failure.pc - kInstructionBytes;
  const bool ran_off_the_end = failure.kind == FailureKind::kFault && failure.unit == "scalar" &&
                               !has_line(failure.pc) && has_line(previous_pc);
  return fmt::format(
      "{}: chip {} core {} {}, cycle {}: {}{}",
      program.SourceOf(ran_off_the_end ? previous_pc : failure.pc), failure.chip, failure.core,
      failure.unit, failure.cycle, failure.cause,
      ran_off_the_end ? "; the code ends at this line, with no exit (li a7, 93; ecall)" : "");
}

}  // namespace tpuvp
