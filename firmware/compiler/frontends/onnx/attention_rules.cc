// Attention and RotaryEmbedding.

#include <cmath>

#include "firmware/compiler/frontends/onnx/operands.h"
#include "firmware/compiler/frontends/tensor/contraction.h"
#include "firmware/compiler/frontends/tensor/conversion.h"

namespace tpuvp::compiler::onnx {
namespace {

// To [batch, head, position, feature], from that or from [batch, position, head and feature].
Tensor ByHeads(const Call& call, const Tensor& x, std::string_view head_count) {
  if (x.rank() == 4) return x;
  call.Require(x.rank() == 3, "its inputs must have 3 or 4 dimensions");
  return Transpose(SplitDimension(x, 2, call.Integer(head_count)), {0, 2, 1, 3});
}

Tensor InFormOf(const Tensor& input, const Tensor& by_heads) {
  return input.rank() == 4 ? by_heads : MergeDimensions(Transpose(by_heads, {0, 2, 1, 3}), 2);
}

// Scores are [batch, key head, query head within it, query, key], so that no key is copied.
class Scores {
 public:
  Scores(const Call& call, const Tensor& products, int64_t past_length)
      : call_(call), values_(products), allowed_(Full(call.builder(), {ElementType::kI1, {}}, 1)) {
    const Shape& shape = products.shape();
    const auto along = [&](int dimension) { return Iota(call.builder(), shape, dimension); };
    if (call.Has(3)) AddMask(call[3]);
    if (call.Flag("is_causal")) AllowOnly(along(4) <= along(3) + past_length);
    if (call.Has(6)) {
      AllowOnly(along(4) < Spread(AlongAxis(Convert(call[6], ElementType::kI32), 0, 5), shape));
    }
  }

  // What the masks shut out stays shut out.
  void Cap(double cap) {
    AllowOnly(values_ != -INFINITY);
    values_ = Lane("v.tanh", values_.element(), {values_ / cap}) * cap;
  }

  Tensor Masked() const { return Select(Spread(allowed_, values_.shape()), values_, -INFINITY); }

 private:
  void AllowOnly(const Tensor& allowed) {
    allowed_ = Select(Spread(allowed_, allowed.shape()), allowed, 0);
  }

  // One that is shorter than the keys shuts out the rest.
  void AddMask(Tensor mask) {
    const Shape& shape = values_.shape();
    const bool is_bias = mask.element() != ElementType::kI1;
    call_.Require(mask.rank() > 0 && mask.shape().back() <= shape[4],
                  "the mask is longer than the keys");
    if (is_bias) mask = Convert(mask, ElementType::kF32);
    if (mask.shape().back() != 1) {
      mask = PadAlong(mask, ScalarOf(mask, is_bias ? -INFINITY : 0), mask.rank() - 1,
                      {0, shape[4] - mask.shape().back()});
    }
    mask = SplitDimension(Spread(mask, {shape[0], shape[1] * shape[2], shape[3], shape[4]}), 1,
                          shape[1]);
    if (is_bias) {
      values_ = values_ + mask;
    } else {
      AllowOnly(mask);
    }
  }

  const Call& call_;
  Tensor values_;
  Tensor allowed_;
};

Bindings AttentionRule(const Call& call) {
  const auto with_past = [&](size_t input, size_t past) {
    const Tensor x = ByHeads(call, call.Real(input), "kv_num_heads");
    return call.Has(past) ? Join(Unified(call, {call[past], x}), 2) : x;
  };
  const Tensor values = with_past(2, 5);
  const Tensors pair = Unified(call, {ByHeads(call, call.Real(0), "q_num_heads"), with_past(1, 4)});
  const Tensor& keys = pair[1];
  const ElementType element = keys.element();
  const Tensor queries = SplitDimension(pair[0], 1, keys.size(1));
  const Tensor products =
      AsF32(DotGeneral(queries, keys, {{0, 1}, {0, 1}, {4}, {3}, call.f32_passes()}, element)) *
      call.Float("scale", 1 / std::sqrt(keys.size(3)));

  Scores scores(call, products, call.Has(4) ? call[4].size(2) : 0);
  Tensors stages = {products, scores.Masked()};
  if (call.Float("softcap", 0) > 0) scores.Cap(call.Float("softcap", 0));
  stages.push_back(scores.Masked());
  stages.push_back(Softmax(stages.back(), {4}));
  const int64_t shown = call.Integer("qk_matmul_output_mode", 0);
  call.Require(shown >= 0 && shown <= 3, "qk_matmul_output_mode must be from 0 to 3");

  const Tensor mixed = DotGeneral(Convert(stages.back(), element), values,
                                  {{0, 1}, {0, 1}, {4}, {2}, call.f32_passes()}, element);
  // From [batch, key head, query head within it, query, feature].
  const Tensor y = call[0].rank() == 4
                       ? MergeDimensions(mixed, 1)
                       : MergeDimensions(MergeDimensions(Transpose(mixed, {0, 3, 1, 2, 4}), 3), 2);
  return {y, keys, values, MergeDimensions(Convert(stages[shown], element), 1)};
}

Bindings RotaryEmbeddingRule(const Call& call) {
  const Tensor x = ByHeads(call, call.Real(0), "num_heads");
  const int64_t asked = call.Integer("rotary_embedding_dim", 0);
  const int64_t rotated = asked != 0 ? asked : x.size(3);
  call.Require(rotated > 0 && rotated <= x.size(3) && rotated % 2 == 0,
               "it must rotate an even number of each head's features");
  const auto table = [&](size_t input) {
    const Tensor& cache = call.Real(input, 2);
    const Tensor rows = call.Has(3) ? Take(cache, 0, call[3]) : cache;
    call.Require(rows.rank() == 3, "its angles must be [batch, position, feature]");
    return WithUnitAxis(rows, 1);
  };
  // [batch, head, position, pair, member], or with the last two swapped.
  const int member = call.Flag("interleaved") ? 4 : 3;
  const Tensor pairs =
      SplitDimension(SliceAlong(x, 3, 0, rotated), 3, member == 4 ? rotated / 2 : 2);
  const Tensors terms = {Pick(pairs, member, {0}), Pick(pairs, member, {1}), table(1), table(2)};
  const auto turned = [&](int own, Operator combine) {
    return WithUnitAxis(Elementwise(terms,
                                    [&](const Tensors& t) {
                                      return Relabel(combine(AsF32(t[2]) * AsF32(t[own]),
                                                             AsF32(t[3]) * AsF32(t[1 - own])),
                                                     x.element());
                                    }),
                        member);
  };
  Tensors parts = {
      MergeDimensions(Concatenate({turned(0, operator-), turned(1, operator+)}, member), 3)};
  if (rotated < x.size(3)) parts.push_back(SliceAlong(x, 3, rotated, x.size(3) - rotated));
  return {InFormOf(call[0], Join(parts, 3))};
}

}  // namespace

Rules AttentionRules() {
  return {
      {"Attention", 7, AttentionRule,
       "is_causal kv_num_heads q_num_heads qk_matmul_output_mode scale softcap softmax_precision"},
      {"RotaryEmbedding", 4, RotaryEmbeddingRule, "interleaved num_heads rotary_embedding_dim"},
  };
}

}  // namespace tpuvp::compiler::onnx
