#include "firmware/compiler/frontends/tensor/sort.h"

#include <cmath>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/indexing.h"
#include "firmware/compiler/frontends/tensor/reduction.h"

namespace tpuvp::compiler {
namespace {

// A command has four operands for each part.
constexpr size_t kMaxSortedParts = 7;
// With fewer elements in a group, selecting groups saves a top-k too little.
constexpr int64_t kSmallestTopGroup = 8;

// A bitonic network. Beside the inputs it sorts the position that each element started in: that
// breaks ties, and marks the positions from `length` on as padding.
class Network {
 public:
  // The inputs are [list, position].
  Network(const Tensors& inputs, const TensorFunction& is_before)
      : builder_(inputs[0].builder()),
        inputs_(inputs),
        is_before_(is_before),
        lists_(inputs[0].size(0)),
        length_(inputs[0].size(1)),
        sorted_(Concatenated(inputs, {Iota(builder_, inputs[0].shape(), 1)})) {
    while (padded_ < length_) padded_ *= 2;
    ChooseBlock();
  }

  // The first `kept` elements of each list, of the first `results` of the inputs and positions.
  Tensors Run(size_t results, int64_t kept) const {
    if (length_ == 1) return FirstOf(sorted_, results, kept);
    if (padded_ <= block_) return InTiles(op::Sort::Kind::kNumbering, inputs_, results, kept);
    return FirstOf(AcrossTiles(), results, kept);
  }

 private:
  // The longest that a kernel sorts in VMEM, where it has each element twice.
  void ChooseBlock() {
    const Values parts = PartsOf(sorted_);
    if (parts.size() > kMaxSortedParts || !builder_.IsShortRegion(PairOfParts(), Comparison())) {
      return;
    }
    int64_t element_bytes = 0;
    for (const Value part : parts) element_bytes += 2 * BytesOf(part.element());
    while (2 * block_ * element_bytes <= builder_.limits().tile_room_bytes) block_ *= 2;
  }

  Values PairOfParts() const { return PartsOf(Concatenated(sorted_, sorted_)); }

  RegionBody Comparison() const {
    return OnParts(Concatenated(sorted_, sorted_), [this](const Tensors& pair) {
      const auto middle = pair.begin() + sorted_.size();
      return Tensors{Precedes({pair.begin(), middle}, {middle, pair.end()})};
    });
  }

  Tensor Precedes(const Tensors& a, const Tensors& b) const {
    const auto ask = [this](const Tensors& first, const Tensors& second) {
      Tensors pairs;
      for (size_t i = 0; i + 1 < first.size(); ++i)
        pairs.insert(pairs.end(), {first[i], second[i]});
      return Decide(is_before_, pairs);
    };
    const Tensor forward = ask(a, b);
    // Partners must agree, even where the comparison is no strict order.
    Tensor decided = forward != ask(b, a);
    if (padded_ > length_) decided = decided & (Maximum(a.back(), b.back()) < length_);
    return Select(decided, forward, a.back() < b.back());
  }

  static Tensors FirstOf(Tensors lists, size_t results, int64_t kept) {
    lists.resize(results);
    for (Tensor& tensor : lists) tensor = SliceAlong(tensor, 1, 0, kept);
    return lists;
  }

  Tensors InTiles(op::Sort::Kind kind, const Tensors& lists, size_t results, int64_t kept) const {
    const Tensors like(sorted_.begin(), sorted_.begin() + results);
    std::vector<TensorType> types;
    for (const Value part : PartsOf(like))
      types.push_back({part.element(), {lists[0].size(0), kept}});
    return FromParts(like, builder_.AddWithRegion(op::Sort{kind}, PartsOf(lists), std::move(types),
                                                  PairOfParts(), Comparison()));
  }

  // Each block is sorted in VMEM, and so is finished after every merge's stages between blocks.
  Tensors AcrossTiles() const {
    // Without blocks the lists lie side by side, so that lanes stay full however near a partner is.
    const Dimensions order = block_ > 1 ? Dimensions{0, 1} : Dimensions{1, 0};
    const Shape shape = SizesOf({lists_, padded_}, order);
    Tensors lists;
    for (const Tensor& input : inputs_) {
      const Tensor zero = Full(builder_, {input.element(), {}}, 0);
      lists.push_back(
          Barrier(PadAlong(Transpose(input, order), zero, order[1], {0, padded_ - length_})));
    }
    lists.push_back(Iota(builder_, shape, order[1]));
    lists = InBlocks(op::Sort::Kind::kSorting, lists);
    for (int64_t sorted = block_; sorted < padded_; sorted *= 2) {
      for (int64_t half = sorted; half >= block_; half /= 2) lists = Exchange(lists, half, sorted);
      lists = InBlocks(op::Sort::Kind::kMerging, lists);
    }
    for (Tensor& tensor : lists) tensor = Transpose(Reshape(tensor, shape), order);
    return lists;
  }

  Tensors InBlocks(op::Sort::Kind kind, Tensors lists) const {
    if (block_ == 1) return lists;
    for (Tensor& tensor : lists) tensor = Reshape(tensor, {lists_ * padded_ / block_, block_});
    return InTiles(kind, lists, lists.size(), block_);
  }

  // Orders each element against its partner in the other half of 2 * `half` positions. The first
  // stage of a merge, where each half is `sorted` long, takes the other half backwards.
  Tensors Exchange(Tensors lists, int64_t half, int64_t sorted) const {
    const int64_t abreast = block_ > 1 ? 1 : lists_;
    const Shape pairs = {lists_ / abreast * padded_ / (2 * half), 2, half, abreast};
    Tensors partners;
    for (Tensor& tensor : lists) {
      tensor = Reshape(tensor, pairs);
      partners.push_back(Reverse(tensor, half == sorted ? Dimensions{1, 2} : Dimensions{1}));
    }
    const Tensor stays = Precedes(lists, partners) == (Iota(builder_, pairs, 1) == 0);
    for (size_t i = 0; i < lists.size(); ++i)
      lists[i] = Barrier(Select(stays, lists[i], partners[i]));
    return lists;
  }

  GraphBuilder& builder_;
  const Tensors inputs_;
  const TensorFunction& is_before_;
  const int64_t lists_;
  const int64_t length_;
  const Tensors sorted_;
  int64_t padded_ = 1;
  int64_t block_ = 1;
};

Tensors IsGreater(const Tensors& pair) { return {TotalOrderKey(pair[0]) > TotalOrderKey(pair[1])}; }

// Of the first `groups` groups of `size` elements in each list, as keys.
Tensor GroupMaxima(const Tensor& lists, int64_t groups, int64_t size) {
  Tensor keys = TotalOrderKey(View(lists, {lists.size(0), groups, size},
                                   {Position::Along(0), {0, {{1, size}, {2, 1}}, {}}}));
  if (BytesOf(keys.element()) < 4) keys = Convert(keys, ElementType::kI32);
  const double lowest =
      IsSigned(keys.element()) ? -std::ldexp(1, 8 * BytesOf(keys.element()) - 1) : 0;
  return Reduce({keys}, {Full(lists.builder(), {keys.element(), {}}, lowest)}, {2},
                [](const Tensors& pair) { return Tensors{Maximum(pair[0], pair[1])}; })[0];
}

// The largest `count` elements lie in the `count` groups with the largest maxima, or past the last
// whole group. So one pass over a long list leaves two short ones to sort.
Tensors TopOfLists(const Tensor& lists, int64_t count) {
  const int64_t length = lists.size(1);
  int64_t size = 1;
  while (4 * size * size * count <= length) size *= 2;
  if (size < kSmallestTopGroup) return Network({lists}, IsGreater).Run(2, count);

  const int64_t groups = length / size;
  const Tensor chosen = TopOfLists(GroupMaxima(lists, groups, size), count)[1];
  // In their first order, so that the earlier of two equal elements still wins.
  const Tensor starts =
      Sort({chosen}, 1, [](const Tensors& pair) { return Tensors{pair[0] < pair[1]}; })[0] * size;
  const Shape shape = {lists.size(0), count, size};
  Tensors candidates = {Gather(lists, starts, {{2}, {}, {1}, {0}, {0}, 2}, {1, size}),
                        Broadcast(starts, shape, {0, 1}) + Iota(lists.builder(), shape, 2)};
  const Tensors everything = {lists, Iota(lists.builder(), lists.shape(), 1)};
  for (size_t i = 0; i < candidates.size(); ++i) {
    candidates[i] = MergeDimensions(candidates[i], 1);
    if (length % size == 0) continue;
    const Tensor rest = SliceAlong(everything[i], 1, groups * size, length % size);
    candidates[i] = Concatenate({candidates[i], rest}, 1);
  }
  return Network(candidates, IsGreater).Run(2, count);
}

enum class SortOrder { kFalling, kRising, kOther };

// Of floats with their positions, if only the floats are compared.
SortOrder OrderOfNumbered(const Tensors& inputs, int dimension, const TensorFunction& is_before) {
  const auto* iota = inputs.back().low().value().node->As<op::Iota>();
  if (inputs.size() != 2 || !IsFloat(inputs[0].element()) || inputs[0].wide() ||
      inputs[1].element() != ElementType::kI32 || iota == nullptr || iota->dimension != dimension)
    return SortOrder::kOther;
  SortOrder order = SortOrder::kOther;
  const auto compare = [&](const Tensors& x) {
    const Value decided = Decide(is_before, x).value();
    if (decided == (x[0] > x[1]).value()) order = SortOrder::kFalling;
    if (decided == (x[0] < x[1]).value()) order = SortOrder::kRising;
    return Tensors{};
  };
  Map(compare, {inputs[0], inputs[0], inputs[1], inputs[1]});
  return order;
}

}  // namespace

Tensors Sort(const Tensors& inputs, int dimension, const TensorFunction& is_before) {
  RequireSameShapes(inputs);
  const Tensor& first = inputs[0];
  if (dimension < 0) dimension += first.rank();
  RequireDimensions(first.builder(), {dimension}, first.rank());
  if (first.empty()) return inputs;
  const int64_t length = first.size(dimension);
  const Dimensions order = Concatenated(OtherDimensions(first.rank(), {dimension}), {dimension});
  Tensors lists;
  for (const Tensor& input : inputs) {
    lists.push_back(
        Reshape(Transpose(input, order), {ElementCount(first.shape()) / length, length}));
  }
  lists = Network(lists, is_before).Run(inputs.size(), length);
  for (Tensor& tensor : lists) {
    tensor = MoveDimensions(Reshape(tensor, SizesOf(first.shape(), order)), order);
  }
  return lists;
}

Tensors TopK(const Tensor& input, int64_t count) {
  const int last = input.rank() - 1;
  input.Require(last >= 0 && count >= 0 && count <= input.size(last),
                "k must be between 0 and the size of the last dimension");
  Shape shape = input.shape();
  shape[last] = count;
  if (ElementCount(shape) == 0) {
    return {Undefined(input.builder(), {input.element(), shape}),
            Undefined(input.builder(), {ElementType::kI32, shape})};
  }
  Tensors top = TopOfLists(Reshape(input, {ElementCount(shape) / count, input.size(last)}), count);
  for (Tensor& tensor : top) tensor = Reshape(tensor, shape);
  return top;
}

Tensors FirstSorted(const Tensors& inputs, int dimension, int64_t count,
                    const TensorFunction& is_before) {
  RequireSameShapes(inputs);
  const SortOrder order = OrderOfNumbered(inputs, dimension, is_before);
  if (order == SortOrder::kOther) {
    return Each(Sort(inputs, dimension, is_before),
                [&](const Tensor& x) { return SliceAlong(x, dimension, 0, count); });
  }
  const auto falling = [&](const Tensor& x) { return order == SortOrder::kFalling ? x : -x; };
  const Dimensions last = Concatenated(OtherDimensions(inputs[0].rank(), {dimension}), {dimension});
  const Tensors top = TopK(Transpose(falling(inputs[0]), last), count);
  return {MoveDimensions(falling(top[0]), last), MoveDimensions(top[1], last)};
}

}  // namespace tpuvp::compiler
