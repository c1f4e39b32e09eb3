#include "platform/run/scenario/ntt.h"

#include <fmt/core.h>

#include <cmath>

#include "support/input_error.h"

namespace tpuvp {
namespace {

using Residues = std::vector<uint64_t>;

uint64_t Power(uint64_t base, uint64_t exponent, uint64_t modulus) {
  uint64_t result = 1;
  for (; exponent > 0; exponent /= 2, base = base * base % modulus) {
    if (exponent % 2 == 1) result = result * base % modulus;
  }
  return result;
}

// Stockham's radix-2 form: x[k * count + j] is point k of the transform of every count-th input
// from j, and each round halves the count.
Residues Transform(Residues x, uint64_t root, uint64_t modulus) {
  const size_t half = x.size() / 2;
  Residues next(x.size());
  for (size_t count = half; count > 0; count /= 2, x.swap(next)) {
    const uint64_t step = Power(root, count, modulus);
    uint64_t twiddle = 1;
    for (size_t first = 0; first < half; first += count, twiddle = twiddle * step % modulus) {
      for (size_t j = 0; j < count; ++j) {
        const uint64_t even = x[2 * first + j];
        const uint64_t odd = x[2 * first + count + j] * twiddle % modulus;
        next[first + j] = (even + odd) % modulus;
        next[half + first + j] = (even + modulus - odd) % modulus;
      }
    }
  }
  return x;
}

uint64_t RootOf(int64_t length, int64_t modulus, int64_t generator) {
  if (length < 2 || (length & (length - 1)) != 0) {
    throw InputError(fmt::format("ntt takes rows of 2, 4, 8... elements, not {}", length));
  }
  if (modulus < 2 || modulus % length != 1) {
    throw InputError(
        fmt::format("the modulus {} is not 1 more than a multiple of {}", modulus, length));
  }
  const uint64_t root = Power((generator % modulus + modulus) % modulus, modulus / length, modulus);
  if (Power(root, length / 2, modulus) + 1 != static_cast<uint64_t>(modulus)) {
    throw InputError(fmt::format("{} generates no root of unity of order {} modulo {}", generator,
                                 length, modulus));
  }
  return root;
}

}  // namespace

LazyTensor Ntt(const LazyTensor& x, int64_t modulus, int64_t generator) {
  const int64_t length = x.column_count();
  const uint64_t root = RootOf(length, modulus, generator);
  const double operations = 10 * std::log2(length) * static_cast<double>(length);
  return {x.shape, x.operations_a_row + operations, [x, root, modulus](int64_t index) {
            const LazyTensor::Row row = x.row(index);
            Residues residues;
            for (const double value : row) {
              const double rest = std::fmod(value, modulus);
              if (rest != std::floor(rest)) return LazyTensor::Row(row.size(), NAN);
              residues.push_back((static_cast<int64_t>(rest) + modulus) % modulus);
            }
            const Residues points = Transform(residues, root, modulus);
            return LazyTensor::Row(points.begin(), points.end());
          }};
}

}  // namespace tpuvp
