#pragma once

#include <cstdint>
#include <tlm>

namespace tpuvp {

// An ignorable extension of a DMI request: the bytes, from its address, that the initiator needs.
// Without it a memory grants all of itself, which takes that much of the host's address space.
struct DmiSpan final : tlm::tlm_extension<DmiSpan> {
  explicit DmiSpan(uint64_t bytes) : bytes(bytes) {}
  tlm_extension_base* clone() const override { return new DmiSpan(bytes); }
  void copy_from(const tlm_extension_base& other) override {
    bytes = static_cast<const DmiSpan&>(other).bytes;
  }

  uint64_t bytes;
};

// A memory as its initiators see it. Addresses count from its first byte.
class MemoryTarget {
 public:
  virtual ~MemoryTarget() = default;

  // Makes a base-protocol socket for one more initiator, which must then bind to it. Call it from
  // the constructor of a module.
  virtual tlm::tlm_target_socket<>& AddSocket() = 0;
};

}  // namespace tpuvp
