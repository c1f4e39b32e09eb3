#include "platform/system/failure_message.h"

#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>

#include "firmware/sdk/sdk_folder.h"
#include "models/arch/isa/scalar_isa.h"

namespace tpuvp {
namespace {

// Nobody has the sources of the C library or of GCC's, so there a function says more than a line.
std::string PlaceOfFailure(uint64_t pc, const ProgramImage& program) {
  std::string source = program.SourceOf(pc);
  if (source.find("/newlib/") == source.npos && source.find("/libgcc/") == source.npos)
    return source;
  for (const Symbol& symbol : program.symbols) {
    if (pc - symbol.address < symbol.size_bytes) return "the C library's " + symbol.name;
  }
  return "the C library";
}

}  // namespace

std::string FailureMessage(const Failure& failure, const ProgramImage& program) {
  const auto has_line = [&](uint64_t pc) {
    return program.SourceOf(pc).find(':') != std::string::npos;
  };
  const uint64_t previous_pc = failure.pc - kInstructionBytes;
  const bool ran_off_the_end = failure.kind == FailureKind::kFault && failure.unit == "scalar" &&
                               !has_line(failure.pc) && has_line(previous_pc);
  const std::string message = fmt::format(
      "{}: chip {} core {} {}, cycle {}: {}{}",
      PlaceOfFailure(ran_off_the_end ? previous_pc : failure.pc, program), failure.chip,
      failure.core, failure.unit, failure.cycle, failure.cause,
      ran_off_the_end ? "; the code ends at this line, with no exit (li a7, 93; ecall)" : "");
  return boost::replace_all_copy(message, std::string(kNominalSdkFolder) + '/', "the SDK's ");
}

}  // namespace tpuvp
