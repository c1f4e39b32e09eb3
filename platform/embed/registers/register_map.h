#pragma once

#include <cstdint>
#include <string_view>

// The BAR of a Device. A test makes include/tpuvp/bar.h and the tables of
// docs/reference/registers.md from this, and the device decodes addresses by it.

namespace tpuvp {

enum class RegisterAccess : uint8_t { kRead, kWrite, kReadWrite };

struct RegisterInfo {
  std::string_view name;
  uint32_t offset;
  uint32_t bytes;
  RegisterAccess access;
  std::string_view summary;
};

struct RegisterValue {
  std::string_view name;
  uint32_t value;
  std::string_view summary;
};

// clang-format off
inline constexpr RegisterInfo kHostRegisters[] = {
    {"CONTROL", 0x00, 8, RegisterAccess::kWrite, "A command"},
    {"STATUS", 0x08, 8, RegisterAccess::kReadWrite, "Status bits. Writing a 1 clears EXITED or COPIED"},
    {"DOORBELL", 0x10, 8, RegisterAccess::kWrite, "Adds count (bits 63:32; 1 if not written) to a core's (31:16) semaphore (15:0)"},
    {"MAILBOX", 0x18, 8, RegisterAccess::kRead, "Takes the oldest signal to the host, in the same form, or 0"},
    {"CYCLES", 0x20, 8, RegisterAccess::kRead, "From the latest start to the exit, the failure or now"},
    {"HOST_ADDRESS", 0x28, 8, RegisterAccess::kReadWrite, "Where a load or copy starts in host memory"},
    {"CHIP_ADDRESS", 0x30, 8, RegisterAccess::kReadWrite, "The chip address at which a copy starts"},
    {"COPY_BYTES", 0x38, 8, RegisterAccess::kReadWrite, "The length of a load or copy"},
    {"ID", 0x40, 4, RegisterAccess::kRead, "TPUVP_ID"},
    {"VERSION", 0x44, 4, RegisterAccess::kRead, "TPUVP_MAP_VERSION, which grows as registers are added"},
    {"CHIP", 0x48, 4, RegisterAccess::kRead, "This chip's number in its slice"},
    {"CHIP_COUNT", 0x4c, 4, RegisterAccess::kRead, "Chips in the slice"},
    {"CORE_COUNT", 0x50, 4, RegisterAccess::kRead, "Cores of a chip"},
    {"CLOCK_KHZ", 0x54, 4, RegisterAccess::kRead, "The chip's clock"},
    {"INTERRUPT_ENABLE", 0x58, 8, RegisterAccess::kReadWrite, "Which of EXITED, HAS_SIGNAL, FAILED and COPIED raise the interrupt; at first all"},
    {"WINDOW_BASE", 0x60, 8, RegisterAccess::kReadWrite, "The chip address of WINDOW's first byte"},
    {"FAULT_CAUSE", 0x68, 4, RegisterAccess::kRead, "Why the chip has failed. This and the next seven are 0 until then"},
    {"FAULT_CHIP", 0x6c, 4, RegisterAccess::kRead, "The chip at fault, which may be another"},
    {"FAULT_CORE", 0x70, 4, RegisterAccess::kRead, "Its core"},
    {"FAULT_QUEUE", 0x74, 4, RegisterAccess::kRead, "Its queue; 0 for the scalar core"},
    {"FAULT_PC", 0x78, 8, RegisterAccess::kRead, "The instruction at fault, or that issued the command"},
    {"FAULT_CYCLE", 0x80, 8, RegisterAccess::kRead, "Counted from the job's first start"},
    {"EXIT_STATUS", 0x88, 8, RegisterAccess::kRead, "That core's exit status"},
    {"FAULT_TEXT", 0x400, 1024, RegisterAccess::kRead, "The failure's message, cut to end with a zero byte"},
    {"CHIP_NAME", 0x800, 64, RegisterAccess::kRead, "Such as v5e, likewise"},
    {"WINDOW", 0x100000, 0x100000, RegisterAccess::kReadWrite, "The chip's memories, from WINDOW_BASE"},
};

inline constexpr RegisterValue kHostConstants[] = {
    {"BAR_BYTES", 0x200000, "The size of the BAR"},
    {"ID", 0x56555054, "The letters TPUV"},
    {"MAP_VERSION", 2, "Version 1 ended at COPY_BYTES"},
};

inline constexpr RegisterValue kHostCommands[] = {
    {"START", 1, "Launches the firmware on every core"},
    {"RESET", 2, "Resets the chip"},
    {"LOAD", 3, "Fetches an ELF of up to 4 GiB from host memory, resets the cores and loads it"},
    {"COPY_TO_CHIP", 4, "Copies from host memory"},
    {"COPY_TO_HOST", 5, "Copies to host memory"},
};

inline constexpr RegisterValue kHostStatusBits[] = {
    {"RUNNING", 1, "From a start to the last exit or a failure"},
    {"EXITED", 2, "All cores have exited with 0, since the last start"},
    {"HAS_SIGNAL", 4, "The mailbox holds a signal"},
    {"FAILED", 8, "From a failure to the next reset"},
    {"COPYING", 16, "During a load or copy"},
    {"COPIED", 32, "The latest has succeeded"},
};

inline constexpr RegisterValue kHostFaultCauses[] = {
    {"FIRMWARE", 1, "An instruction or a command has faulted"},
    {"EXIT_STATUS", 2, "A core has exited with another status than 0"},
    {"CHECK", 3, "A check has found a race or another error"},
    {"DEADLOCK", 4, "EndJob has found that nothing can move"},
    {"NEEDS_VALUES", 5, "A core has read what a timing-only chip does not keep"},
    {"HOST", 6, "A load, copy or start has failed, or the job's files have"},
    {"CUT_OFF", 7, "The job was ended by another chip's reset or HOST failure, by GDB or by EndJob"},
};
// clang-format on

}  // namespace tpuvp
