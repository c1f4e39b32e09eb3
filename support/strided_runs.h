#pragma once

#include <cstdint>
#include <functional>

#include "support/shape.h"

namespace tpuvp {

// Covers a tensor that is laid out in two ways with the longest runs that are contiguous in both.
// Strides, offsets and sizes are in bytes.
void ForEachRun(const Shape& shape, int64_t element_bytes, const Shape& first_strides,
                const Shape& second_strides,
                const std::function<void(int64_t first, int64_t second, int64_t bytes)>& visit);

}  // namespace tpuvp
