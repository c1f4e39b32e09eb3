#include "models/scalar/machine/clint.h"

#include <algorithm>

#include "models/arch/isa/memory_map.h"
#include "models/arch/isa/traps.h"

namespace tpuvp {
namespace {

constexpr uint64_t kClintBytes = 0x10000;

// Of an aligned access within a 64-bit register.
int ShiftOf(uint64_t address) { return static_cast<int>(address % 8 * 8); }
uint64_t MaskOf(uint64_t bytes) { return UINT64_MAX >> (64 - 8 * bytes); }

}  // namespace

bool Clint::Spans(uint64_t address) { return address - kClintMsip < kClintBytes; }

Clint::Register Clint::RegisterAt(uint64_t address, uint64_t bytes) const {
  if (bytes < 4 || address % bytes != 0) return Register::kNone;
  if (address / 8 == kClintMtime / 8) return Register::kMtime;
  const bool is_timer = address >= kClintMtimecmp;
  const uint64_t hart = is_timer ? (address - kClintMtimecmp) / 8 : (address - kClintMsip) / 4;
  if (hart != 0 && hart != hart_id_) return Register::kNone;
  if (is_timer) return Register::kMtimecmp;
  return bytes == 4 ? Register::kMsip : Register::kNone;
}

std::optional<uint64_t> Clint::Read(uint64_t address, uint64_t bytes, Cycle cycle) const {
  const Register target = RegisterAt(address, bytes);
  if (target == Register::kNone) return std::nullopt;
  if (target == Register::kMsip) return msip_;
  return (target == Register::kMtime ? TimeAt(cycle) : mtimecmp_) >> ShiftOf(address) &
         MaskOf(bytes);
}

void Clint::Write(uint64_t address, uint64_t bytes, uint64_t value, Cycle cycle) {
  const auto merged = [&](uint64_t old) {
    const uint64_t mask = MaskOf(bytes) << ShiftOf(address);
    return (old & ~mask) | (value << ShiftOf(address) & mask);
  };
  const Register target = RegisterAt(address, bytes);
  if (target == Register::kMsip) msip_ = (value & 1) != 0;
  if (target == Register::kMtimecmp) mtimecmp_ = merged(mtimecmp_);
  if (target == Register::kMtime) time_offset_ = merged(TimeAt(cycle)) - NanosecondsAt(cycle);
  due_cycle_ = FindDueCycle(cycle);
}

uint64_t Clint::NanosecondsAt(Cycle cycle) const {
  constexpr double kLongest = 0x1p63;
  return std::min(static_cast<double>(cycle - launch_cycle_) * 1e3 / clock_mhz_, kLongest);
}

uint64_t Clint::PendingAt(Cycle cycle) const {
  return (msip_ ? BitOf(Interrupt::kSoftware) : 0) |
         (cycle >= due_cycle_ ? BitOf(Interrupt::kTimer) : 0);
}

// By bisection, so that it agrees with TimeAt to the cycle however that rounds.
Cycle Clint::FindDueCycle(Cycle now) const {
  if (TimeAt(now) >= mtimecmp_) return now;
  const uint64_t wanted_ns = mtimecmp_ - TimeAt(now);
  const auto is_due = [&](Cycle cycle) {
    return NanosecondsAt(cycle) - NanosecondsAt(now) >= wanted_ns;
  };
  Cycle early = now;
  Cycle late = std::max(now, last_cycle_);
  if (!is_due(late)) return kNever;
  while (late - early > 1) {
    const Cycle middle = early + (late - early) / 2;
    (is_due(middle) ? late : early) = middle;
  }
  return late;
}

}  // namespace tpuvp
