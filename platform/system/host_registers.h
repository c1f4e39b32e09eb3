#pragma once

#include <cstdint>

#include "models/arch/queues.h"

// The address map of a chip's host port. docs/architecture.md describes it.

namespace tpuvp::host {

// A core's whole address space appears at its number times this.
inline constexpr uint64_t kCoreWindowBytes = uint64_t{1} << 44;

// Each register is read or written as a whole 64-bit word.
inline constexpr uint64_t kRegisterBase = uint64_t{1} << 48;
inline constexpr uint64_t kControl = kRegisterBase + 0x00;   // Write one of the commands below.
inline constexpr uint64_t kStatus = kRegisterBase + 0x08;    // Read the bits below.
inline constexpr uint64_t kDoorbell = kRegisterBase + 0x10;  // Write a SignalWord.
inline constexpr uint64_t kMailbox = kRegisterBase + 0x18;   // Reading takes a SignalWord, or 0.

inline constexpr uint64_t kStart = 1;
inline constexpr uint64_t kAcknowledge = 2;  // Clears kExited.
// Also restores scalar memory, and clears the semaphores and the mailbox.
inline constexpr uint64_t kReset = 3;

inline constexpr uint64_t kRunning = 1;
inline constexpr uint64_t kExited = 2;     // Raises the interrupt.
inline constexpr uint64_t kHasSignal = 4;  // Raises the interrupt.

constexpr uint64_t SignalWord(int core, SemaphoreId semaphore, uint32_t count) {
  return uint64_t{count} << 32 | static_cast<uint64_t>(core) << 16 | semaphore;
}

}  // namespace tpuvp::host
