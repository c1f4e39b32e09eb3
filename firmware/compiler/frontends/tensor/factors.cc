#include "firmware/compiler/frontends/tensor/factors.h"

#include <algorithm>

#include "firmware/compiler/frontends/tensor/conversion.h"

namespace tpuvp::compiler {
namespace {

using E = ElementType;

constexpr int kF32SignificantBits = 24;

bool MxuHas(const GraphBuilder& builder, ArrayFormat format) {
  return !builder.limits().mxu_lacks[IndexOf(format)];
}

std::string Lacks(ArrayFormat format) {
  return "this chip's MXUs have no " + std::string(kArrayFormatNames[IndexOf(format)]);
}

// Reads a tensor that was only widened, such as bf16 to f32, in its narrower type.
Tensor BeforeWidening(const Tensor& x) {
  const Node& node = *x.value().node;
  const auto* lane = node.As<op::Lane>();
  if (x.wide() || lane == nullptr || lane->instruction != FindVectorOp("v.move")) return x;
  const Tensor narrow(x.builder(), node.operands[0]);
  const bool same_value =
      IsFloat(x.element())
          ? narrow.element() == E::kBf16
          : !IsFloat(narrow.element()) && (IsSigned(x.element()) || !IsSigned(narrow.element()));
  return same_value && BytesOf(narrow.element()) < BytesOf(x.element()) ? narrow : x;
}

Tensor FloatFactor(const Tensor& x, int f32_passes) {
  if (x.element() == E::kBf16) return x;
  if (BytesOf(x.element()) == 1) return Convert(x, E::kBf16);
  if (f32_passes > 1) return Convert(x, E::kF32);
  const bool is_half = x.element() == E::kF16;
  x.builder().AddNotice(std::string(is_half ? "f16" : "f32") +
                        " operands of matrix products are rounded to bf16, as on a real TPU; "
                        "--set compiler.f32_matmul_passes=6 gives full precision");
  // The kernel converts f16 a tile at a time.
  return is_half ? x : Convert(x, E::kF32);
}

Factors FloatFactors(const Tensor& lhs, const Tensor& rhs, int f32_passes) {
  GraphBuilder& builder = lhs.builder();
  if (IsFp8(lhs.element()) && IsFp8(rhs.element())) {
    if (MxuHas(builder, ArrayFormat::kFp8)) return {lhs, rhs};
    builder.AddNotice(Lacks(ArrayFormat::kFp8) +
                      ", so it is multiplied as bf16, which holds it exactly");
  }
  if (!MxuHas(builder, ArrayFormat::kBf16)) {
    builder.Fail(Lacks(ArrayFormat::kBf16) +
                 ", which this product of floats needs; quantise it to i8, or choose another chip");
  }
  return {FloatFactor(lhs, f32_passes), FloatFactor(rhs, f32_passes)};
}

Tensor AtLeastAByte(const Tensor& x) {
  if (WidthInBits(x.element()) >= 8) return x;
  return Convert(x, IntegerType(8, IsSigned(x.element())));
}

Factors IntegersWithoutInt8(const Tensor& lhs, const Tensor& rhs, ArrayFormat lacked) {
  GraphBuilder& builder = lhs.builder();
  if (BytesOf(lhs.element()) > 1 || BytesOf(rhs.element()) > 1 ||
      !MxuHas(builder, ArrayFormat::kBf16)) {
    builder.AddNotice(Lacks(lacked) + ", so products of integers run on the vector unit");
    return {AtLeastAByte(lhs), AtLeastAByte(rhs), /*on_mxu=*/false};
  }
  builder.AddNotice(Lacks(lacked) +
                    ", so it is multiplied as bf16, in sums short enough to be exact");
  const auto magnitude_bits = [](const Tensor& x) {
    return WidthInBits(x.element()) - IsSigned(x.element());
  };
  return {Convert(lhs, E::kBf16), Convert(rhs, E::kBf16), /*on_mxu=*/true,
          int64_t{1} << (kF32SignificantBits - magnitude_bits(lhs) - magnitude_bits(rhs))};
}

Factors IntegerFactors(const Tensor& lhs, const Tensor& rhs, E result) {
  GraphBuilder& builder = lhs.builder();
  const bool fits = BytesOf(lhs.element()) <= 2 && BytesOf(rhs.element()) <= 2 && !IsWide(result);
  if (!fits) return {AtLeastAByte(lhs), AtLeastAByte(rhs), /*on_mxu=*/false};
  const bool is_int4 = IsInt4(lhs.element()) && IsInt4(rhs.element());
  if (is_int4 && MxuHas(builder, ArrayFormat::kInt4)) return {lhs, rhs};
  if (!MxuHas(builder, ArrayFormat::kInt8)) {
    return IntegersWithoutInt8(lhs, rhs, is_int4 ? ArrayFormat::kInt4 : ArrayFormat::kInt8);
  }
  if (is_int4) {
    builder.AddNotice(Lacks(ArrayFormat::kInt4) +
                      ", so it is multiplied as int8, which holds it exactly");
  }
  return {AtLeastAByte(lhs), AtLeastAByte(rhs)};
}

}  // namespace

Factors ChooseFactors(const Tensor& lhs, const Tensor& rhs, ElementType result, int f32_passes,
                      bool wants_mxu) {
  const bool real = IsFloat(lhs.element()) || IsFloat(rhs.element()) || IsFloat(result);
  if (!wants_mxu)
    return real ? Factors{lhs, rhs, /*on_mxu=*/false}
                : Factors{AtLeastAByte(lhs), AtLeastAByte(rhs), /*on_mxu=*/false};
  const Tensor narrow_lhs = BeforeWidening(lhs);
  const Tensor narrow_rhs = BeforeWidening(rhs);
  return real ? FloatFactors(narrow_lhs, narrow_rhs, f32_passes)
              : IntegerFactors(narrow_lhs, narrow_rhs, result);
}

}  // namespace tpuvp::compiler
