#pragma once

#include <array>
#include <cstdint>

#include "models/arch/numerics/element_type.h"

namespace tpuvp {

// Loops over `count` lanes, built for the host's best instruction set.
struct VectorKernels {
  // d may be the same as a source, but may not overlap it otherwise.
  using Arithmetic = void (*)(uint32_t* d, const uint32_t* a, const uint32_t* b, const uint32_t* c,
                              int64_t count);
  // Leaves in the first `width` lanes the reduction of `count` rows of that width.
  using Reduce = void (*)(uint32_t* lanes, int64_t count, int64_t width);
  using Load = void (*)(uint32_t* d, const uint8_t* first, int64_t stride, int64_t count);
  using Store = void (*)(const uint32_t* a, uint8_t* first, int64_t stride, int64_t count);

  // By instruction code.
  std::array<Arithmetic, 128> arithmetic{};
  std::array<Reduce, 128> reduce{};
  // By element type.
  std::array<Load, std::size(kElementTypes)> load{};
  std::array<Store, std::size(kElementTypes)> store{};
};

const VectorKernels& HostVectorKernels();
// For a command with VectorDescriptor::keep_bits.
const VectorKernels& HostKernelsKeepingBits();

}  // namespace tpuvp
