#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "models/arch/program/code_map.h"
#include "models/kernel/cycle.h"
#include "traces/probe.h"

namespace tpuvp {

class ScalarCore;

// What a waveform shows of the inside of a scalar core.
class ScalarProbes {
 public:
  explicit ScalarProbes(TraceScope scope);

  // Whether OnInstruction has anything to show, which is worth the cost of single steps.
  bool follows_instructions() const {
    return pc_ || function_ || !registers_.empty() || !csrs_.empty();
  }

  // An embedded chip's next job has a waveform of its own, in which all start at 0.
  void Restart();
  void OnLaunch(const CodeMap& code, Cycle cycle);
  // Shows the core as its next instruction finds it, as a debugger would.
  void OnInstruction(const ScalarCore& core);
  void OnTrap(uint64_t mcause, uint64_t pc, Cycle cycle);
  void OnTrapReturn(Cycle cycle);
  void OnRegion(uint64_t region, Cycle cycle) const { region_.Set(cycle, region); }

 private:
  struct Register {
    uint32_t number;
    NumberProbe probe;
    uint64_t shown = 0;

    void Show(uint64_t value, Cycle cycle);
  };

  NumberProbe pc_;
  NumberProbe region_;
  TextProbe function_;
  TextProbe trap_;
  // Only those that are wanted.
  std::vector<Register> registers_;
  std::vector<Register> csrs_;

  const CodeMap* code_ = nullptr;
  AddressRange function_range_;
  // Those whose handlers have not returned, innermost last.
  std::vector<std::string> traps_;
};

}  // namespace tpuvp
