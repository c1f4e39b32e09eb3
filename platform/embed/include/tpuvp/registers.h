#pragma once

#include <cstdint>

// The address map of a Device's host port, as in docs/guide/embed_a_chip.md. It needs no SystemC.

namespace tpuvp::host {

// A core's whole address space appears at its number times this.
inline constexpr uint64_t kCoreWindowBytes = uint64_t{1} << 44;

// Each register is read or written as a whole 64-bit word, in the simulating host's byte order.
inline constexpr uint64_t kRegisterBase = uint64_t{1} << 48;
inline constexpr uint64_t kControl = kRegisterBase + 0x00;   // Write one of the commands below.
inline constexpr uint64_t kStatus = kRegisterBase + 0x08;    // The bits below.
inline constexpr uint64_t kDoorbell = kRegisterBase + 0x10;  // Write a SignalWord.
inline constexpr uint64_t kMailbox = kRegisterBase + 0x18;   // Reading takes a SignalWord, or 0.
inline constexpr uint64_t kCycles = kRegisterBase + 0x20;    // Of the latest job.
// The operands of kLoad, kCopyToChip and kCopyToHost.
inline constexpr uint64_t kHostAddress = kRegisterBase + 0x28;
inline constexpr uint64_t kChipAddress = kRegisterBase + 0x30;
inline constexpr uint64_t kCopyBytes = kRegisterBase + 0x38;

inline constexpr uint64_t kStart = 1;
inline constexpr uint64_t kReset = 2;
inline constexpr uint64_t kLoad = 3;  // Fetches an ELF file from the host's memory.
inline constexpr uint64_t kCopyToChip = 4;
inline constexpr uint64_t kCopyToHost = 5;

inline constexpr uint64_t kRunning = 1;
inline constexpr uint64_t kExited = 2;  // Writing this bit clears it.
inline constexpr uint64_t kHasSignal = 4;
inline constexpr uint64_t kFailed = 8;  // Until a reset.
inline constexpr uint64_t kCopying = 16;
inline constexpr uint64_t kCopied = 32;  // Writing this bit clears it.
// The interrupt is high while any of these is.
inline constexpr uint64_t kInterruptBits = kExited | kHasSignal | kFailed | kCopied;

constexpr uint64_t SignalWord(uint16_t core, uint16_t semaphore, uint32_t count = 1) {
  return uint64_t{count} << 32 | uint64_t{core} << 16 | semaphore;
}

}  // namespace tpuvp::host
