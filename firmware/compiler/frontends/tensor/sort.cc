#include "firmware/compiler/frontends/tensor/sort.h"

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/reduction.h"

namespace tpuvp::compiler {
namespace {

// A bitonic network over the rows of [row, list] tensors. The last tensor holds the row that each
// element started in: that breaks ties, and marks the rows from `length` on as padding.
struct Network {
  const TensorFunction& is_before;
  int64_t length;

  Tensor Precedes(const Tensors& a, const Tensors& b) const {
    const auto ask = [this](const Tensors& first, const Tensors& second) {
      Tensors pairs;
      for (size_t i = 0; i + 1 < first.size(); ++i)
        pairs.insert(pairs.end(), {first[i], second[i]});
      return Decide(is_before, pairs);
    };
    const Tensor forward = ask(a, b);
    // Partners must agree, even where the comparison is no strict order.
    const Tensor decided = (forward != ask(b, a)) & (Maximum(a.back(), b.back()) < length);
    return Select(decided, forward, a.back() < b.back());
  }

  // Orders each row against its partner in the other half of a block of 2 * `half` rows.
  Tensors Exchange(Tensors rows, int64_t half, bool mirrored) const {
    const Shape shape = rows[0].shape();
    const Shape blocks = {shape[0] / (2 * half), 2, half, shape[1]};
    Tensors partners;
    for (Tensor& tensor : rows) {
      tensor = Reshape(tensor, blocks);
      partners.push_back(Reverse(tensor, mirrored ? Dimensions{1, 2} : Dimensions{1}));
    }
    const Tensor is_first_half = Iota(rows[0].builder(), blocks, 1) == 0;
    const Tensor stays = Precedes(rows, partners) == is_first_half;
    for (size_t i = 0; i < rows.size(); ++i) {
      rows[i] = Reshape(Barrier(Select(stays, rows[i], partners[i])), shape);
    }
    return rows;
  }
};

// Also gives, last, the position that each element came from.
Tensors SortWithPositions(const Tensors& inputs, int dimension, const TensorFunction& is_before) {
  const Tensor& first = inputs[0];
  GraphBuilder& builder = first.builder();
  const int64_t length = first.size(dimension);
  if (length <= 1 || first.empty())
    return Concatenated(inputs, {Iota(builder, first.shape(), dimension)});
  int64_t padded = 1;
  while (padded < length) padded *= 2;

  // With the lists side by side, the lanes stay full however near a partner is.
  const Dimensions order = Concatenated({dimension}, OtherDimensions(first.rank(), {dimension}));
  const int64_t lists = ElementCount(first.shape()) / length;
  Tensors rows;
  for (const Tensor& input : inputs) {
    const Tensor columns = Reshape(Transpose(input, order), {length, lists});
    const Tensor zero = Full(builder, {input.element(), {}}, 0);
    rows.push_back(Barrier(PadAlong(columns, zero, 0, {0, padded - length})));
  }
  rows.push_back(Iota(builder, {padded, lists}, 0));

  const Network network{is_before, length};
  for (int64_t sorted = 1; sorted < padded; sorted *= 2) {
    for (int64_t half = sorted; half > 0; half /= 2)
      rows = network.Exchange(rows, half, half == sorted);
  }
  for (Tensor& tensor : rows) {
    tensor = Reshape(SliceAlong(tensor, 0, 0, length), SizesOf(first.shape(), order));
    tensor = MoveDimensions(tensor, order);
  }
  return rows;
}

}  // namespace

Tensors Sort(const Tensors& inputs, int dimension, const TensorFunction& is_before) {
  RequireSameShapes(inputs);
  if (dimension < 0) dimension += inputs[0].rank();
  RequireDimensions(inputs[0].builder(), {dimension}, inputs[0].rank());
  Tensors sorted = SortWithPositions(inputs, dimension, is_before);
  sorted.pop_back();
  return sorted;
}

Tensors TopK(const Tensor& input, int64_t count) {
  const int last = input.rank() - 1;
  input.Require(last >= 0 && count >= 0 && count <= input.size(last),
                "k must be between 0 and the size of the last dimension");
  Tensors sorted = SortWithPositions({input}, last, [](const Tensors& pair) {
    return Tensors{TotalOrderKey(pair[0]) > TotalOrderKey(pair[1])};
  });
  for (Tensor& tensor : sorted) tensor = SliceAlong(tensor, last, 0, count);
  return sorted;
}

}  // namespace tpuvp::compiler
