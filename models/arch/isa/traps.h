#pragma once

#include <cstdint>

namespace tpuvp {

// As mcause numbers them. An atomic other than lr counts as a store.
enum class ExceptionCause : uint8_t {
  kFetchAccess = 1,
  kIllegalInstruction = 2,
  kBreakpoint = 3,
  kLoadMisaligned = 4,
  kLoadAccess = 5,
  kStoreMisaligned = 6,
  kStoreAccess = 7,
  kEnvironmentCall = 11,
};

// As mcause numbers them, and their bits in mie and mip. RISC-V leaves 16 and up to the platform.
enum class Interrupt : uint8_t { kSoftware = 3, kTimer = 7, kSemaphore = 16, kUnitFault = 17 };

inline constexpr Interrupt kInterruptsByPriority[] = {Interrupt::kUnitFault, Interrupt::kSoftware,
                                                      Interrupt::kTimer, Interrupt::kSemaphore};
// Set in mcause for an interrupt.
inline constexpr uint64_t kInterruptFlag = uint64_t{1} << 63;

constexpr uint64_t BitOf(Interrupt interrupt) { return uint64_t{1} << static_cast<int>(interrupt); }

// Why a command faulted, as the CSR fault_cause gives it.
enum class FaultCause : uint8_t { kNone, kDescriptor, kAddress, kData };

}  // namespace tpuvp
