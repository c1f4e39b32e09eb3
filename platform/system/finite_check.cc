#include "platform/system/finite_check.h"

#include <fmt/core.h>

#include <cmath>

#include "support/arithmetic.h"

namespace tpuvp {

void FiniteCheck::OnNonFinite(const Command& command, uint64_t address, uint32_t f32_bits,
                              Cycle cycle) {
  const auto value = BitCast<float>(f32_bits);
  const char* name = std::isnan(value) ? "NaN" : (value > 0 ? "infinity" : "-infinity");
  run_.failures.Report({FailureKind::kCheck, cycle, run_.ChipOf(command.id.core),
                        run_.CoreOf(command.id.core), QueueName(command.id.queue), command.pc,
                        fmt::format("writes {} to VMEM at {:#x}\n  the command is {}", name,
                                    address, Describe(command))});
}

}  // namespace tpuvp
