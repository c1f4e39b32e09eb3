#include "models/scalar/machine/trap_state.h"

#include <utility>

#include "models/arch/isa/csrs.h"

namespace tpuvp {
namespace {

constexpr uint64_t kStatusMie = 1 << 3;
constexpr uint64_t kStatusMpie = 1 << 7;
constexpr uint64_t kStatusMpp = 3 << 11;

constexpr uint64_t kWritableMie = [] {
  // Nothing raises the external interrupt, but start-up code enables it.
  uint64_t bits = 1 << 11;
  for (const Interrupt interrupt : kInterruptsByPriority) bits |= BitOf(interrupt);
  return bits;
}();

}  // namespace

std::optional<uint64_t> TrapState::Read(uint32_t csr) const {
  // clang-format off
  switch (csr) {
    case CsrNumber("mstatus"): return (is_enabled_ ? kStatusMie : 0) | (was_enabled_ ? kStatusMpie : 0) | kStatusMpp;
    case CsrNumber("mie"): return mie_;
    case CsrNumber("mtvec"): return mtvec_;
    case CsrNumber("mscratch"): return mscratch_;
    case CsrNumber("mepc"): return mepc_;
    case CsrNumber("mcause"): return mcause_;
    case CsrNumber("mtval"): return mtval_;
    default: return std::nullopt;
  }
  // clang-format on
}

bool TrapState::Write(uint32_t csr, uint64_t value) {
  // clang-format off
  switch (csr) {
    case CsrNumber("mstatus"):
      is_enabled_ = (value & kStatusMie) != 0;
      was_enabled_ = (value & kStatusMpie) != 0;
      break;
    case CsrNumber("mie"): mie_ = value & kWritableMie; break;
    // A write of a reserved mode is ignored.
    case CsrNumber("mtvec"): if (value % 4 <= kVectored) mtvec_ = value; break;
    case CsrNumber("mscratch"): mscratch_ = value; break;
    case CsrNumber("mepc"): mepc_ = value & ~uint64_t{1}; break;
    case CsrNumber("mcause"): mcause_ = value; break;
    case CsrNumber("mtval"): mtval_ = value; break;
    default: return false;
  }
  // clang-format on
  return true;
}

uint64_t TrapState::Enter(uint64_t mcause, uint64_t mtval, uint64_t pc) {
  mcause_ = mcause;
  mtval_ = mtval;
  mepc_ = pc & ~uint64_t{1};
  was_enabled_ = std::exchange(is_enabled_, false);
  const bool is_vectored = (mtvec_ & kVectored) != 0 && (mcause & kInterruptFlag) != 0;
  return handler() + (is_vectored ? 4 * (mcause - kInterruptFlag) : 0);
}

uint64_t TrapState::Return() {
  is_enabled_ = std::exchange(was_enabled_, true);
  return mepc_;
}

}  // namespace tpuvp
