#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "models/arch/isa/traps.h"
#include "models/kernel/failure.h"

namespace tpuvp {

// Thrown by an instruction that has changed nothing yet. Without a handler, it is a fault.
class ScalarException : public Fault {
 public:
  ScalarException(ExceptionCause cause, uint64_t address, const std::string& text)
      : Fault(text), cause_(cause), address_(address) {}
  static ScalarException Illegal(const std::string& text) {
    return {ExceptionCause::kIllegalInstruction, 0, text};
  }

  ExceptionCause cause() const { return cause_; }
  uint64_t address() const { return address_; }

 private:
  ExceptionCause cause_;
  uint64_t address_;
};

// The CSRs of trap handling, but for mip and mstatus.FS.
class TrapState {
 public:
  // Nothing, or false, for another CSR.
  std::optional<uint64_t> Read(uint32_t csr) const;
  bool Write(uint32_t csr, uint64_t value);

  bool has_handler() const { return handler() != 0; }
  // Of exceptions.
  uint64_t handler() const { return mtvec_ & ~kVectored; }
  uint64_t mepc() const { return mepc_; }
  uint64_t mcause() const { return mcause_; }
  // Those that end a wfi, and those of them that trap.
  uint64_t waking_interrupts() const { return mie_; }
  uint64_t trapping_interrupts() const { return is_enabled_ ? mie_ : 0; }

  // These two give the next pc.
  uint64_t Enter(uint64_t mcause, uint64_t mtval, uint64_t pc);
  uint64_t Return();

 private:
  static constexpr uint64_t kVectored = 1;

  bool is_enabled_ = false;   // mstatus.MIE
  bool was_enabled_ = false;  // mstatus.MPIE
  uint64_t mie_ = 0;
  uint64_t mtvec_ = 0;
  uint64_t mscratch_ = 0;
  uint64_t mepc_ = 0;
  uint64_t mcause_ = 0;
  uint64_t mtval_ = 0;
};

}  // namespace tpuvp
