#include "platform/run/system_memories.h"

#include <fmt/core.h>

#include "models/arch/isa/memory_map.h"
#include "support/input_error.h"

namespace tpuvp {
namespace {

void Check(bool succeeded, uint64_t address, uint64_t bytes) {
  if (!succeeded)
    throw InputError(fmt::format("no memory holds {} bytes at {:#x}", bytes, address));
}

}  // namespace

void SystemMemories::Write(int chip, uint64_t address, const uint8_t* data, uint64_t bytes) {
  const bool is_shared = address >= kCmemBase;
  for (int core = 0; core < (is_shared ? 1 : cores_per_chip_); ++core) {
    Check(system_.Write(chip, core, address, data, bytes), address, bytes);
  }
}

void SystemMemories::Read(int chip, uint64_t address, uint8_t* data, uint64_t bytes) {
  Check(system_.Read(chip, 0, address, data, bytes), address, bytes);
}

}  // namespace tpuvp
