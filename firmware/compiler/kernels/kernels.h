#pragma once

#include <optional>

#include "firmware/compiler/ir/fusion/fusion.h"
#include "firmware/compiler/kernels/emitter.h"

namespace tpuvp::compiler {

// Each leaves the kernel's region to its caller.

// For a fusion that only fills or moves whole rows, which the DMA engines do alone.
std::optional<Kernel> TryCopyKernel(const Fusion& fusion, Emitter& emitter);
Kernel WholeCopyKernel(BufferId from, BufferId to, Emitter& emitter);
// Fills a buffer from the place where `source` starts.
Kernel PrefetchKernel(const Access& source, BufferId to, Emitter& emitter);
// Nothing if even the smallest tiles do not fit VMEM.
std::optional<Kernel> VectorKernel(const Fusion& fusion, Emitter& emitter);
std::optional<Kernel> MatmulKernel(Fusion fusion, Emitter& emitter);

// The cores that share a kernel's work. Each fills its own VMEM alone.
inline int CoresFor(MemorySpace output, const Machine& machine) {
  return output == MemorySpace::kVmem ? 1 : machine.cores;
}

}  // namespace tpuvp::compiler
