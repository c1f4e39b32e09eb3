#pragma once

// What compiled code uses each DMA queue for.

namespace tpuvp::compiler {

// What never changes has a queue of its own, so that it loads while earlier kernels still run.
inline constexpr int kWeightQueue = 0;
inline constexpr int kLoadQueue = 1;
inline constexpr int kStoreQueue = 2;
inline constexpr int kScalarLoadQueue = 3;
// For copies within VMEM, in kernels that load no scalars.
inline constexpr int kUnfoldQueue = kScalarLoadQueue;
inline constexpr int kFirstCollectiveQueue = 4;

}  // namespace tpuvp::compiler
