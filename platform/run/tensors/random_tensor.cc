#include "platform/run/tensors/random_tensor.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "models/arch/numerics/number_formats.h"

namespace tpuvp {
namespace {

// Sets each element to `bits_of` the next draw.
template <typename Stored, typename Draw, typename BitsOf>
void Fill(Tensor& tensor, Draw draw, BitsOf bits_of) {
  uint8_t* const bytes = tensor.bytes.data();
  for (int64_t i = 0, size = tensor.size(); i < size; ++i) {
    const auto bits = static_cast<Stored>(bits_of(draw()));
    std::memcpy(bytes + i * sizeof bits, &bits, sizeof bits);
  }
}

}  // namespace

Distribution DefaultDistribution(ElementType type) {
  if (type == ElementType::kF8E8M0) return {0.125, 1, /*whole=*/false};
  if (IsFloat(type)) return {-1, 1, /*whole=*/false};
  if (type == ElementType::kI1) return {0, 1, /*whole=*/true};
  if (IsInt4(type))
    return IsSigned(type) ? Distribution{-8, 7, /*whole=*/true}
                          : Distribution{0, 15, /*whole=*/true};
  if (BytesOf(type) > 2) return {0, 7, /*whole=*/true};
  return IsSigned(type) ? Distribution{-128, 127, /*whole=*/true}
                        : Distribution{0, 255, /*whole=*/true};
}

bool Suits(const Distribution& distribution, ElementType type) {
  uint8_t element[sizeof(uint64_t)];
  return (distribution.whole || IsFloat(type)) && StoreElement(type, distribution.low, element) &&
         StoreElement(type, distribution.high, element);
}

Tensor RandomTensor(ElementType type, const Shape& shape, const Distribution& distribution,
                    std::string_view name, uint64_t seed) {
  // The standard fixes these engines' output, but not that of its distributions.
  std::vector<uint8_t> key(name.begin(), name.end());
  for (int shift = 0; shift < 64; shift += 8) key.push_back(seed >> shift);
  std::seed_seq sequence(key.begin(), key.end());
  std::mt19937_64 engine(sequence);

  Tensor tensor(type, shape);
  const double width = distribution.high - distribution.low + distribution.whole;
  const auto draw = [&engine, width, distribution] {
    const double offset = width * (static_cast<int64_t>(engine() >> 11) * 0x1p-53);
    const double value = distribution.low + (distribution.whole ? std::floor(offset) : offset);
    return std::min(value, distribution.high);
  };
  // Set takes several times as long as a draw, so the types of large tensors go around it.
  if (type == ElementType::kF32) {
    Fill<float>(tensor, draw, [](double value) { return value; });
  } else if (type == ElementType::kBf16) {
    Fill<uint16_t>(tensor, draw, [](double value) { return F32ToBf16(static_cast<float>(value)); });
  } else if (type == ElementType::kF16) {
    Fill<uint16_t>(tensor, draw, [](double value) { return F32ToF16(static_cast<float>(value)); });
  } else if (IsFp8(type)) {
    Fill<uint8_t>(tensor, draw,
                  [type](double value) { return F32ToFp8(type, static_cast<float>(value)); });
  } else if (IsTinyFloat(type)) {
    Fill<uint8_t>(tensor, draw,
                  [type](double value) { return BitsOfFloat(type, static_cast<float>(value)); });
  } else if (BytesOf(type) == 1) {
    Fill<uint8_t>(tensor, draw, [](double value) { return static_cast<int>(value); });
  } else {
    for (int64_t i = 0, size = tensor.size(); i < size; ++i)
      static_cast<void>(tensor.Set(i, draw()));
  }
  return tensor;
}

}  // namespace tpuvp
