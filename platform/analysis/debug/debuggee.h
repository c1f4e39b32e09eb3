#pragma once

#include <cstdint>
#include <string>

#include "platform/system/system.h"

namespace tpuvp {

// A system with its cores named as peers, which is also how GDB numbers them as threads.
struct Debuggee {
  System& system;
  const ChipConfig& chip;
  int chip_count;
  const ProgramImage& program;
  // The process is ours to start again, for `monitor reset`.
  bool can_restart = true;

  int cores_per_chip() const { return static_cast<int>(chip.core.count); }
  Peer last_core() const { return chip_count * cores_per_chip(); }
  int ChipOf(Peer core) const { return static_cast<int>(core - 1) / cores_per_chip(); }
  int CoreOf(Peer core) const { return static_cast<int>(core - 1) % cores_per_chip(); }

  ScalarRegisters& RegistersOf(Peer core) const {
    return system.RegistersOf(ChipOf(core), CoreOf(core));
  }
  uint64_t InstructionsOf(Peer core) const {
    return system.InstructionsOf(ChipOf(core), CoreOf(core));
  }
  bool HasExited(Peer core) const { return system.HasExited(ChipOf(core), CoreOf(core)); }
  std::vector<const Entry*> EntriesOf(Peer core, QueueId queue) const {
    return system.EntriesOf(ChipOf(core), CoreOf(core), queue);
  }
  // Empty unless all the bytes lie in one memory.
  std::string Read(Peer core, uint64_t address, uint64_t size) const {
    std::string bytes(size, 0);
    return system.Read(ChipOf(core), CoreOf(core), address, bytes.data(), size) ? bytes : "";
  }
  bool Write(Peer core, uint64_t address, const std::string& bytes) const {
    return system.Write(ChipOf(core), CoreOf(core), address, bytes.data(), bytes.size());
  }
};

}  // namespace tpuvp
