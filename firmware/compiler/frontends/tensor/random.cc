#include "firmware/compiler/frontends/tensor/random.h"

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/layout.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler {
namespace {

using E = ElementType;

constexpr int kRounds = 10;
constexpr uint32_t kMultipliers[] = {0xd2511f53, 0xcd9e8d57};
constexpr uint32_t kKeySteps[] = {0x9e3779b9, 0xbb67ae85};

// Four u32 words from four.
Tensors Philox(Tensors x, const Tensor& key) {
  Tensor keys[] = {key.low(), key.high()};
  const auto high_product = [](const Tensor& word, uint32_t multiplier) {
    return Lane("v.mulhu", E::kU32, {word, FullLike(word, multiplier)});
  };
  for (int round = 0; round < kRounds; ++round) {
    x = {high_product(x[2], kMultipliers[1]) ^ x[1] ^ keys[0], x[2] * kMultipliers[1],
         high_product(x[0], kMultipliers[0]) ^ x[3] ^ keys[1], x[0] * kMultipliers[0]};
    for (const int i : {0, 1}) keys[i] = keys[i] + kKeySteps[i];
  }
  return x;
}

}  // namespace

// The counter's words and the order of the bits are those of XLA.
Tensors RandomBits(const Tensor& state, const TensorType& type) {
  state.Require(
      state.element() == E::kU64 && (state.shape() == Shape{2} || state.shape() == Shape{3}),
      "the state must be two or three u64");
  const Tensor key = Pick(state, 0, {0});
  const Tensor low = Pick(state, 0, {1});
  const Tensor high = state.size(0) == 3 ? Pick(state, 0, {2}) : key;

  const int64_t count = ElementCount(type.shape);
  const int64_t blocks = CeilDiv(count, IsWide(type.element) ? 2 : 4);
  state.Require(blocks <= INT32_MAX, "the result has too many elements");
  const auto spread = [&](const Tensor& scalar) { return Broadcast(scalar, {blocks}); };
  const Tensor lows = spread(low) + Convert(Iota(state.builder(), {blocks}, 0), E::kU64);
  const Tensor highs = spread(high) + Convert(lows < spread(low), E::kU64);
  Tensors words = Philox({lows.low(), lows.high(), highs.low(), highs.high()}, spread(key));
  if (IsWide(type.element)) words = {{E::kU64, words[0], words[1]}, {E::kU64, words[2], words[3]}};
  const Tensor bits =
      Reshape(SliceAlong(MergeDimensions(Stack(words), 0), 0, 0, count), type.shape);

  Tensors next = {key, low + blocks};
  if (state.size(0) == 3) next.push_back(high + Convert(next[1] < low, E::kU64));
  return {Stack(next),
          Bitcast(Convert(bits, IntegerType(WidthInBits(type.element), /*with_sign=*/false)),
                  type.element)};
}

}  // namespace tpuvp::compiler
