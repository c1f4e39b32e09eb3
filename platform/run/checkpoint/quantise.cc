#include "platform/run/checkpoint/quantise.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "models/arch/numerics/number_formats.h"

namespace tpuvp {
namespace {

constexpr float kFp4Magnitudes[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
constexpr unsigned kFp4Sign = 8;
constexpr float kLargestFp8Number = 448;
constexpr float kSmallestF16 = 0x1p-24F;

float ScaleFor(WeightFormat format, float largest) {
  // As the OCP Microscaling specification has it: the largest gets E2M1's largest exponent.
  if (format == WeightFormat::kMxfp4)
    return std::ldexp(1.0F, std::clamp(std::ilogb(largest), -124, 127) - 2);
  if (format == WeightFormat::kInt4) return std::max(F16ToF32(F32ToF16(largest / 7)), kSmallestF16);
  return largest == 0 ? 1 : largest / (format == WeightFormat::kInt8 ? 127 : kLargestFp8Number);
}

// A tie goes to the even code.
unsigned Fp4Code(float number) {
  unsigned code = 0;
  for (; code + 1 < std::size(kFp4Magnitudes); ++code) {
    const float middle = (kFp4Magnitudes[code] + kFp4Magnitudes[code + 1]) / 2;
    if (std::abs(number) < middle || (std::abs(number) == middle && code % 2 == 0)) break;
  }
  return code | (number < 0 ? kFp4Sign : 0);
}

uint8_t CodeOf(WeightFormat format, float number) {
  if (format == WeightFormat::kMxfp4) return Fp4Code(number);
  if (format == WeightFormat::kFp8) {
    return F32ToFp8(ElementType::kF8E4M3,
                    std::clamp(number, -kLargestFp8Number, kLargestFp8Number));
  }
  const int64_t whole = std::lrint(number);
  return format == WeightFormat::kInt4 ? std::clamp<int64_t>(whole, -8, 7) & 15
                                       : std::clamp<int64_t>(whole, -128, 127);
}

void SetFloat(Tensor& tensor, int64_t index, float value) {
  const uint32_t bits = BitsOfFloat(tensor.type, value);
  std::memcpy(&tensor.bytes[index * BytesOf(tensor.type)], &bits, BytesOf(tensor.type));
}

}  // namespace

float Fp4Value(unsigned bits) {
  return (bits & kFp4Sign) != 0 ? -kFp4Magnitudes[bits % kFp4Sign]
                                : kFp4Magnitudes[bits % kFp4Sign];
}

void ChooseScales(const CheckpointWeight& weight, MatrixRows& matrix) {
  const int64_t size = matrix.numbers.size();
  for (int64_t i = 0; i < size; ++i) matrix.numbers[i] = matrix.ValueAt(i);
  matrix.scales.resize(size);
  for (int64_t first = 0; first < size; first += weight.group * matrix.columns) {
    const int64_t end = std::min(first + weight.group * matrix.columns, size);
    std::vector<float> scales(matrix.columns);
    for (int64_t i = first; i < end; ++i) {
      scales[i % matrix.columns] =
          std::max(scales[i % matrix.columns], std::abs(matrix.numbers[i]));
    }
    for (float& scale : scales) scale = ScaleFor(weight.format, scale);
    for (int64_t i = first; i < end; ++i)
      matrix.numbers[i] /= matrix.scales[i] = scales[i % matrix.columns];
  }
}

Tensor PackedCodes(const CheckpointWeight& weight, const MatrixRows& matrix, ElementType type) {
  const bool pairs = IsFourBits(weight.format);
  const int64_t group = weight.stored_group;
  const int64_t byte_rows = pairs ? group / 2 : group;
  Tensor codes(type, {matrix.rows / group * byte_rows, matrix.columns});
  for (int64_t row = 0; row < matrix.rows; ++row) {
    uint8_t* bytes = &codes.bytes[(row / group * byte_rows + row % byte_rows) * matrix.columns];
    const int shift = row % group < byte_rows ? 0 : 4;
    for (int64_t column = 0; column < matrix.columns; ++column) {
      bytes[column] |= CodeOf(weight.format, matrix.numbers[row * matrix.columns + column])
                       << shift;
    }
  }
  return codes;
}

Tensor PackedScales(const CheckpointWeight& weight, const MatrixRows& matrix, ElementType type) {
  Tensor scales(type, {matrix.rows / weight.stored_group, matrix.columns});
  for (int64_t i = 0; i < scales.size(); ++i) {
    const float scale =
        matrix
            .scales[i / matrix.columns * weight.stored_group * matrix.columns + i % matrix.columns];
    if (IsFloat(type)) {
      SetFloat(scales, i, scale);
    } else {
      scales.bytes[i] = std::ilogb(scale) + kExponentBias;
    }
  }
  return scales;
}

Tensor PlainValues(const MatrixRows& matrix, ElementType type) {
  Tensor values(type, {matrix.rows, matrix.columns});
  for (size_t i = 0; i < matrix.numbers.size(); ++i) SetFloat(values, i, matrix.ValueAt(i));
  return values;
}

}  // namespace tpuvp
