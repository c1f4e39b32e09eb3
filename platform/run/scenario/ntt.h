#pragma once

#include "platform/run/scenario/lazy_tensor.h"

namespace tpuvp {

// The number-theoretic transform of each row, at the root generator^((modulus - 1) / length). The
// modulus must be below 2^32. A row that holds anything but whole numbers becomes NaN.
LazyTensor Ntt(const LazyTensor& x, int64_t modulus, int64_t generator);

}  // namespace tpuvp
