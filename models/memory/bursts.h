#pragma once

#include <cstdint>
#include <memory>

#include "models/memory/memory_timing.h"

namespace tpuvp {

class ExternalMemory;

// One thread's reads and writes of a pipelined memory, cut into whole, aligned bursts that overlap
// in time. It costs nothing until the first. Both methods may wait, and throw Fault if the memory
// has answered with an error or the chip has been reset.
class Bursts {
 public:
  // A write's data is taken at once. A read's is there after Drain, and must stay in place.
  void Post(ExternalMemory& memory, MemoryAccess access, uint64_t offset, uint8_t* data,
            uint64_t bytes);
  // Returns when all have been answered.
  void Drain();

 private:
  struct State;

  void PostWithinABurst(MemoryAccess access, uint64_t offset, uint8_t* data, uint32_t bytes);
  void AwaitResponse();

  std::shared_ptr<State> state_;
};

}  // namespace tpuvp
