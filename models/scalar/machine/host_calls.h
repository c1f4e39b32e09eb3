#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// The three ways in which firmware prints and exits: Linux's system calls, Spike's `tohost`, and
// semihosting. None reaches the host's files or its clock, so a run stays repeatable.

namespace tpuvp {

// What a call can do to the core that makes it. Read and Write throw Fault outside scalar memory.
class Caller {
 public:
  virtual std::string Read(uint64_t address, uint64_t bytes) = 0;
  virtual void Write(uint64_t address, std::string_view bytes) = 0;
  virtual void Print(int descriptor, std::string text) = 0;
  virtual void Exit(int32_t status) = 0;
  virtual uint64_t Nanoseconds() const = 0;

 protected:
  ~Caller() = default;
};

// These give the call's result, and throw Fault for an unknown one.
uint64_t SystemCall(Caller& caller, uint64_t number, uint64_t a0, uint64_t a1, uint64_t a2);
// What `fromhost` gets in answer, or 0.
uint64_t ToHostCall(Caller& caller, uint64_t tohost);

class Semihost {
 public:
  // The instructions before and after the ebreak of a call.
  static constexpr uint32_t kOpening = 0x01f01013;  // slli zero, zero, 0x1f
  static constexpr uint32_t kClosing = 0x40705013;  // srai zero, zero, 7

  uint64_t Call(Caller& caller, uint64_t operation, uint64_t parameter);

 private:
  uint64_t Open(Caller& caller, uint64_t name, uint64_t mode, uint64_t name_bytes);
  uint64_t Read(Caller& caller, uint64_t handle, uint64_t address, uint64_t bytes);
  uint64_t Write(Caller& caller, uint64_t handle, uint64_t address, uint64_t bytes);
  uint64_t Refuse(int error);

  int error_ = 0;
  uint64_t features_position_ = 0;
};

}  // namespace tpuvp
