#pragma once

#include "models/arch/program/mesh.h"
#include "platform/system/system.h"

namespace tpuvp {

// Writes a core's own memories on every core of the chip, and reads those of core 0.
class SystemMemories : public ChipMemories {
 public:
  SystemMemories(System& system, int cores_per_chip)
      : system_(system), cores_per_chip_(cores_per_chip) {}

  void Write(int chip, uint64_t address, const uint8_t* data, uint64_t bytes) override;
  void Read(int chip, uint64_t address, uint8_t* data, uint64_t bytes) override;

 private:
  System& system_;
  int cores_per_chip_;
};

}  // namespace tpuvp
