#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "models/kernel/memory_port.h"
#include "platform/embed/registers/register_map.h"

namespace tpuvp {

// What lies behind the BAR. Offsets are those of bar.h, and false refuses an access.
class BarDevice {
 public:
  // Of the registers that can be read. A peek has no effect.
  virtual uint64_t ReadRegister(uint32_t offset, bool peeks) = 0;
  virtual std::string ReadText(uint32_t offset) = 0;
  virtual bool WriteRegister(uint32_t offset, uint64_t value, const sc_core::sc_time& delay) = 0;
  // The access's own address does not matter.
  virtual bool AccessWindow(uint64_t offset_in_window, const PortAccess& access) = 0;

 protected:
  ~BarDevice() = default;
};

// Turns accesses of any width, with byte enables, into those of whole registers. A register with an
// effect has it when its first byte is accessed. Its other bytes are written before, or read after.
class RegisterDecoder {
 public:
  explicit RegisterDecoder(BarDevice& device) : device_(device) {}

  bool Serve(uint64_t offset, const PortAccess& access);
  void Reset() { latches_.clear(); }

 private:
  // What an access has of one register.
  struct Part {
    const RegisterInfo* info;
    uint64_t mask;
  };

  bool ServeNumbers(uint64_t offset, const PortAccess& access);
  uint64_t Read(const Part& part, bool peeks);
  bool Write(const Part& part, uint64_t bits, const sc_core::sc_time& delay);

  BarDevice& device_;
  std::map<uint32_t, uint64_t> latches_;  // By offset.
};

}  // namespace tpuvp
