#pragma once

#include <cstdint>

#include "models/arch/isa/commands/matmul.h"

namespace tpuvp {

class HostThreads;

// Computes a valid matmul command in place, as docs/reference/numerics.md defines it. `vmem` is the
// byte at kVmemBase. The result has the same bits on every host.
void Multiply(const MatmulDescriptor& matmul, uint8_t* vmem, HostThreads* threads = nullptr);

}  // namespace tpuvp
