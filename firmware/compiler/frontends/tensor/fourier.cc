#include "firmware/compiler/frontends/tensor/fourier.h"

#include <cmath>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/complex_numbers.h"
#include "firmware/compiler/frontends/tensor/contraction.h"
#include "firmware/compiler/frontends/tensor/conversion.h"

namespace tpuvp::compiler {
namespace {

// About an MXU's side: a shorter transform takes as long, with part of the array idle.
constexpr int64_t kLargestRadix = 128;
constexpr int64_t kLongestSingleStage = 256;
// Without a small factor, one matrix is still cheaper up to here than three longer transforms.
constexpr int64_t kLongestDenseTransform = 2048;
constexpr int64_t kLongestTransform = int64_t{1} << 28;

// The sign of the exponent.
enum class Rotation { kClockwise = -1, kCounterclockwise = 1 };

// e^(2 pi i steps / n), for steps from 0 to n.
Tensor RootsOfUnity(const Tensor& steps, int64_t n, Rotation rotation) {
  const Tensor nearest = Convert(Select(steps * 2 > n, steps - n, steps), ElementType::kF32);
  const Tensor angle = nearest * (static_cast<int>(rotation) * 2 * M_PI / n);
  return Barrier(Complex(Lane("v.cos", ElementType::kF32, {angle}),
                         Lane("v.sin", ElementType::kF32, {angle})));
}

// Element [j, k] is e^(2 pi i j k / n).
Tensor RootMatrix(GraphBuilder& builder, const Shape& shape, int64_t n, Rotation rotation) {
  const Tensor steps = Iota(builder, shape, 0) * Iota(builder, shape, 1);
  return RootsOfUnity(ElementCount(shape) <= n ? steps : steps % n, n, rotation);
}

// The first of the fewest factors, as near as may be to equal ones; 1 if there is no small factor.
int64_t FirstRadix(int64_t n) {
  int stages = 0;
  for (int64_t rest = n; rest > 1; rest = (rest + kLargestRadix - 1) / kLargestRadix) ++stages;
  int64_t radix = 1;
  for (int64_t candidate = 2; candidate <= kLargestRadix; ++candidate) {
    if (n % candidate != 0) continue;
    radix = candidate;
    if (ElementCount(Shape(stages, radix)) >= n) break;
  }
  return radix;
}

Tensor Dft(const Tensor& x, int dimension, Rotation rotation);

// Bluestein's: since 2jk = j^2 + k^2 - (k - j)^2, the transform is a convolution with a chirp,
// which transforms of any longer length can do.
Tensor DftByChirp(const Tensor& x, Rotation rotation) {
  GraphBuilder& builder = x.builder();
  const int last = x.rank() - 1;
  const int64_t n = x.size(last);
  int64_t padded = 1;
  while (padded < 2 * n) padded *= 2;
  const Tensor position = Iota(builder, {padded}, 0);
  const Tensor distance = Minimum(position, padded - position);
  const Tensor root =
      Convert(Minimum(distance, n), n * n <= UINT32_MAX ? ElementType::kU32 : ElementType::kU64);
  const Tensor chirp =
      RootsOfUnity(Convert(root * root % (2 * n), ElementType::kI32), 2 * n, rotation);
  const Tensor weights = Broadcast(SliceAlong(chirp, 0, 0, n), x.shape(), {last});

  const Tensor zero = Full(builder, {ElementType::kC64, {}}, 0);
  const Tensor spectrum =
      Dft(PadAlong(x * weights, zero, last, {0, padded - n}), last, Rotation::kClockwise);
  const Tensor filter =
      Dft(Select(distance < n, Conjugate(chirp), 0), 0, Rotation::kClockwise) * (1.0 / padded);
  const Tensor convolved = Dft(spectrum * Broadcast(filter, spectrum.shape(), {last}), last,
                               Rotation::kCounterclockwise);
  return SliceAlong(convolved, last, 0, n) * weights;
}

// The dimension goes, and the frequencies become the last one, as a matmul leaves them.
Tensor Dft(const Tensor& x, int dimension, Rotation rotation) {
  const int64_t n = x.size(dimension);
  const int64_t radix = n <= kLongestSingleStage ? 1 : FirstRadix(n);
  if (radix == 1 && n <= kLongestDenseTransform) {
    return DotGeneral(x, RootMatrix(x.builder(), {n, n}, n, rotation),
                      {{}, {}, {dimension}, {0}, kFullPrecisionPasses}, ElementType::kC64);
  }
  if (radix == 1) {
    return DftByChirp(
        Transpose(x, Concatenated(OtherDimensions(x.rank(), {dimension}), {dimension})), rotation);
  }
  // Cooley and Tukey's: position j1 * (n / radix) + j2 gives frequency k1 + radix * k2.
  const Tensor outer = Dft(SplitDimension(x, dimension, radix), dimension, rotation);
  const int last = outer.rank() - 1;
  const Tensor twiddles = RootMatrix(x.builder(), {n / radix, radix}, n, rotation);
  const Tensor both =
      Dft(outer * Broadcast(twiddles, outer.shape(), {dimension, last}), dimension, rotation);
  return MergeDimensions(Transpose(both, Concatenated(Range(0, last - 1), {last, last - 1})),
                         last - 1);
}

Tensor DftAlongEach(Tensor x, const Dimensions& dimensions, Rotation rotation) {
  for (const int dimension : dimensions) {
    x = MoveDimensions(Dft(x, dimension, rotation),
                       Concatenated(OtherDimensions(x.rank(), {dimension}), {dimension}));
  }
  return x;
}

// Checks the operand, and gives its last dimensions.
Dimensions TransformedDimensions(const Tensor& x, ElementType element, const Shape& sizes) {
  x.Require(!sizes.empty() && sizes.size() <= x.shape().size(),
            "it needs a length for each of the operand's last dimensions");
  const int first = x.rank() - sizes.size();
  const Shape expected = Concatenated(SizesOf(x.shape(), Range(0, first)), sizes);
  RequireTypes(x.builder(), "the operand is", {x.type()}, {{element, expected}});
  for (const int64_t size : sizes) x.Require(size <= kLongestTransform, "a length is over 2^28");
  return Range(first, x.rank());
}

Shape WithHalfOfLast(Shape sizes) {
  if (!sizes.empty() && sizes.back() > 0) sizes.back() = sizes.back() / 2 + 1;
  return sizes;
}

}  // namespace

Tensor Fft(const Tensor& signal, const Shape& lengths) {
  const Dimensions dimensions = TransformedDimensions(signal, ElementType::kC64, lengths);
  return signal.empty() ? signal : DftAlongEach(signal, dimensions, Rotation::kClockwise);
}

Tensor InverseFft(const Tensor& spectrum, const Shape& lengths) {
  const Dimensions dimensions = TransformedDimensions(spectrum, ElementType::kC64, lengths);
  if (spectrum.empty()) return spectrum;
  return DftAlongEach(spectrum, dimensions, Rotation::kCounterclockwise) *
         (1.0 / ElementCount(lengths));
}

Tensor RealFft(const Tensor& signal, const Shape& lengths) {
  Dimensions dimensions = TransformedDimensions(signal, ElementType::kF32, lengths);
  const Shape shape = WithHalfOfLast(signal.shape());
  if (signal.empty()) return Undefined(signal.builder(), {ElementType::kC64, shape});
  const int last = dimensions.back();
  dimensions.pop_back();
  const Tensor whole = Dft(Convert(signal, ElementType::kC64), last, Rotation::kClockwise);
  return DftAlongEach(SliceAlong(whole, last, 0, shape.back()), dimensions, Rotation::kClockwise);
}

// The missing frequencies are the conjugates of the given ones, so each pair adds up to twice the
// real part of one.
Tensor InverseRealFft(const Tensor& spectrum, const Shape& lengths) {
  GraphBuilder& builder = spectrum.builder();
  Dimensions dimensions =
      TransformedDimensions(spectrum, ElementType::kC64, WithHalfOfLast(lengths));
  const int last = dimensions.back();
  const int64_t n = lengths.back();
  if (spectrum.empty())
    return Undefined(
        builder, {ElementType::kF32, Concatenated(SizesOf(spectrum.shape(), Range(0, last)), {n})});
  dimensions.pop_back();
  const Tensor frequency = Iota(builder, spectrum.shape(), last);
  const Tensor copies =
      Select((frequency == 0) | (frequency * 2 == n), FullLike(spectrum.low(), 1), 2);
  const Tensor weighted = DftAlongEach(spectrum, dimensions, Rotation::kCounterclockwise) *
                          Convert(copies, ElementType::kC64);
  const Tensor whole = PadAlong(weighted, Full(builder, {ElementType::kC64, {}}, 0), last,
                                {0, n - spectrum.size(last)});
  return RealPart(Dft(whole, last, Rotation::kCounterclockwise)) * (1.0 / ElementCount(lengths));
}

}  // namespace tpuvp::compiler
