#pragma once

#include <tpuvp/bar.h>

#include <cstdint>

// The address map of a Device's host port, as in docs/reference/registers.md. It needs no SystemC.

namespace tpuvp::host {

// A core's whole address space appears at its number times this.
inline constexpr uint64_t kCoreWindowBytes = uint64_t{1} << 44;
// HOST_BASE, at which firmware has address 0 of the host's memory.
inline constexpr uint64_t kHostMemoryBase = uint64_t{1} << 56;

// Where the BAR of bar.h starts. That header describes these, and the other registers.
inline constexpr uint64_t kRegisterBase = uint64_t{1} << 48;
inline constexpr uint64_t kControl = kRegisterBase + TPUVP_REG_CONTROL;
inline constexpr uint64_t kStatus = kRegisterBase + TPUVP_REG_STATUS;
inline constexpr uint64_t kDoorbell = kRegisterBase + TPUVP_REG_DOORBELL;
inline constexpr uint64_t kMailbox = kRegisterBase + TPUVP_REG_MAILBOX;
inline constexpr uint64_t kCycles = kRegisterBase + TPUVP_REG_CYCLES;
inline constexpr uint64_t kHostAddress = kRegisterBase + TPUVP_REG_HOST_ADDRESS;
inline constexpr uint64_t kChipAddress = kRegisterBase + TPUVP_REG_CHIP_ADDRESS;
inline constexpr uint64_t kCopyBytes = kRegisterBase + TPUVP_REG_COPY_BYTES;

inline constexpr uint64_t kStart = TPUVP_COMMAND_START;
inline constexpr uint64_t kReset = TPUVP_COMMAND_RESET;
inline constexpr uint64_t kLoad = TPUVP_COMMAND_LOAD;
inline constexpr uint64_t kCopyToChip = TPUVP_COMMAND_COPY_TO_CHIP;
inline constexpr uint64_t kCopyToHost = TPUVP_COMMAND_COPY_TO_HOST;

inline constexpr uint64_t kRunning = TPUVP_STATUS_RUNNING;
inline constexpr uint64_t kExited = TPUVP_STATUS_EXITED;
inline constexpr uint64_t kHasSignal = TPUVP_STATUS_HAS_SIGNAL;
inline constexpr uint64_t kFailed = TPUVP_STATUS_FAILED;
inline constexpr uint64_t kCopying = TPUVP_STATUS_COPYING;
inline constexpr uint64_t kCopied = TPUVP_STATUS_COPIED;
// Those that can raise the interrupt.
inline constexpr uint64_t kInterruptBits = kExited | kHasSignal | kFailed | kCopied;

// What kDoorbell takes, and kMailbox gives.
constexpr uint64_t SignalWord(uint16_t core, uint16_t semaphore, uint32_t count = 1) {
  return uint64_t{count} << 32 | uint64_t{core} << 16 | semaphore;
}

}  // namespace tpuvp::host
