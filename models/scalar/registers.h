#pragma once

#include <array>
#include <cstdint>

namespace tpuvp {

// mstatus.FS.
enum class FloatStatus : uint8_t { kOff, kInitial, kClean, kDirty };

// What a single-precision value has above it in its register.
inline constexpr uint64_t kNanBox = 0xffff'ffff'0000'0000;

inline constexpr int kStackPointer = 2;
// Stands for x0 as a destination, so that no instruction has to test for it.
inline constexpr uint8_t kDiscardRegister = 32;

// All of a core that the interpreter changes, but for its memory.
struct ScalarRegisters {
  std::array<uint64_t, kDiscardRegister + 1> x{};
  uint64_t pc = 0;
  std::array<uint64_t, 32> f{};
  uint8_t fflags = 0;
  uint8_t frm = 0;
  // RISC-V leaves it open, and programs without start-up code expect floats to work.
  FloatStatus float_status = FloatStatus::kInitial;
};

}  // namespace tpuvp
