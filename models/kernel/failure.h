#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>

#include "models/arch/isa/traps.h"
#include "models/kernel/cycle.h"

namespace tpuvp {

enum class FailureKind : uint8_t {
  kFault,
  kExitStatus,
  kCheck,
  kDeadlock,
  kCycleLimit,
  kNeedsValues,  // The scalar core read what a timing-only run does not have.
};

// Why a simulated program failed.
struct Failure {
  FailureKind kind = FailureKind::kFault;
  Cycle cycle = 0;
  int chip = 0;
  int core = 0;
  std::string unit;
  // Of the instruction at fault, or the one that issued the command.
  uint64_t pc = 0;
  std::string cause;
};

// Thrown by a unit while it starts or ends a command. Its queue adds where and when.
class Fault : public std::runtime_error {
 public:
  explicit Fault(const std::string& text, FaultCause cause = FaultCause::kDescriptor)
      : std::runtime_error(text), fault_cause_(cause) {}

  FaultCause fault_cause() const { return fault_cause_; }

 private:
  FaultCause fault_cause_;
};

// Keeps the first failure by cycle, chip, core and unit.
class FailureLog {
 public:
  void Report(Failure failure);
  const std::optional<Failure>& first() const { return first_; }

  // Whoever runs the kernel learns here that it should stop after this cycle.
  std::function<void()> on_report;

 private:
  std::optional<Failure> first_;
};

}  // namespace tpuvp
