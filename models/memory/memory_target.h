#pragma once

#include <tlm>

namespace tpuvp {

// A memory as its initiators see it. Addresses count from its first byte.
class MemoryTarget {
 public:
  virtual ~MemoryTarget() = default;

  // Makes a base-protocol socket for one more initiator, which must then bind to it. Call it from
  // the constructor of a module.
  virtual tlm::tlm_target_socket<>& AddSocket() = 0;
};

}  // namespace tpuvp
