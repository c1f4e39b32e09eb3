#pragma once

#include <map>
#include <string>

#include "models/arch/program/program_image.h"
#include "platform/analysis/stalls/stall.h"

namespace tpuvp {

// Names things as the firmware's author knows them.
class ProgramNames {
 public:
  // Keeps the program.
  ProgramNames(const ProgramImage& program, int cores_per_chip);

  // "kernel.c:12"
  std::string LineOf(Peer core, uint64_t pc) const;
  // Its number after an "s", unless the core's program names it.
  std::string NameOf(Peer core, SemaphoreId semaphore) const;
  // "wait loaded[1] at kernel.c:12, from dma0 at kernel.c:9"
  std::string Describe(const Stall& stall) const;

 private:
  std::string SignallerOf(const Stall& wait) const;

  const ProgramImage& program_;
  int cores_per_chip_;
  std::map<const ProgramImage*, std::map<SemaphoreId, std::string>> semaphores_;
};

}  // namespace tpuvp
