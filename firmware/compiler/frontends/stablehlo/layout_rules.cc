// Operations that make tensors, or move their elements.

#include "firmware/compiler/frontends/stablehlo/literals.h"
#include "firmware/compiler/frontends/stablehlo/rules.h"
#include "firmware/compiler/frontends/tensor/collectives.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/indexing.h"
#include "firmware/compiler/frontends/tensor/layout.h"
#include "firmware/compiler/frontends/tensor/random.h"
#include "firmware/compiler/frontends/tensor/sort.h"

namespace tpuvp::compiler::stablehlo {
namespace {

Tensors ConstantRule(const Call& call) {
  const Attribute& value = call.Get("0|value");
  return {Constant(call.builder(), value.dense_type, DenseBytes(value, call.builder()))};
}

Tensors IotaRule(const Call& call) {
  const Tensor iota = Iota(call.builder(), call.result().shape, call.Integer("dim|iota_dimension"));
  return {Convert(iota, call.result().element)};
}

Tensors DimensionSizeRule(const Call& call) {
  const int dimension = call.Integer("dim|dimension");
  RequireDimensions(call.builder(), {dimension}, call[0].rank());
  return {Full(call.builder(), {ElementType::kI32, {}}, call[0].size(dimension))};
}

Tensors RandomBitsRule(const Call& call) {
  call.Require(LastWord(call.Get("algorithm|rng_algorithm")) != "THREE_FRY",
               "THREE_FRY is not supported; use PHILOX, or jax.random's default keys");
  return RandomBits(call[0], call.result(1));
}

Tensors BroadcastInDimRule(const Call& call) {
  return {Broadcast(call[0], call.result().shape, call.Dims("dims|broadcast_dimensions"))};
}

Tensors BroadcastRule(const Call& call) {
  const Shape& shape = call.result().shape;
  const int added = call.Integers("sizes|broadcast_sizes").size();
  return {Broadcast(call[0], shape, Range(added, shape.size()))};
}

Tensors SliceRule(const Call& call) {
  const Attribute* ranges = call.Find("0");
  if (ranges == nullptr) {
    const Shape starts = call.Integers("start_indices");
    return {Slice(call[0], starts, call.Integers("limit_indices"),
                  call.Integers("strides", starts.size(), 1))};
  }
  Shape lists[3];
  for (const Attribute& range : ranges->items) {
    Shape numbers = IntegersIn(range, call.builder());
    call.Require(numbers.size() == 2 || numbers.size() == 3,
                 "a range is start:limit or start:limit:stride");
    numbers.resize(3, 1);
    for (const int i : {0, 1, 2}) lists[i].push_back(numbers[i]);
  }
  return {Slice(call[0], lists[0], lists[1], lists[2])};
}

Tensors PadRule(const Call& call) {
  const size_t rank = call[0].rank();
  const Shape low = call.Integers("low|edge_padding_low", rank, 0);
  const Shape high = call.Integers("high|edge_padding_high", rank, 0);
  const Shape interior = call.Integers("interior|interior_padding", rank, 0);
  std::vector<Padding> padding;
  for (size_t i = 0; i < rank; ++i) padding.push_back({low[i], high[i], interior[i]});
  return {Pad(call[0], call[1], padding)};
}

Tensors DynamicSliceRule(const Call& call) {
  const Tensor slice = DynamicSlice(call[0], call.Operands(1, call.operands().size()),
                                    call.Integers("sizes|slice_sizes"));
  const bool may_scatter = call.owns_operand && call[0].low().value().node->As<op::Collective>();
  return {may_scatter ? AsReduceScatter(slice).value_or(slice) : slice};
}

Tensors DynamicUpdateRule(const Call& call) {
  return {DynamicUpdate(call[0], call[1], call.Operands(2, call.operands().size()))};
}

IndexMap IndexMapOf(const Call& call) {
  return {call.Dims("offset_dims|update_window_dims"),
          call.Dims("collapsed_slice_dims|inserted_window_dims"),
          call.Dims("start_index_map|scatter_dims_to_operand_dims"),
          call.Dims("operand_batching_dims|input_batching_dims"),
          call.Dims("start_indices_batching_dims|scatter_indices_batching_dims"),
          static_cast<int>(call.Integer("index_vector_dim", 0))};
}

Tensors GatherRule(const Call& call) {
  return {Gather(call[0], call[1], IndexMapOf(call), call.Integers("slice_sizes"))};
}

Tensors ScatterRule(const Call& call) {
  const size_t count = call.operands().size() / 2;
  call.Require(call.operands().size() % 2 == 1, "it needs as many updates as inputs");
  return Scatter(call.Operands(0, count), call[count], call.Operands(count + 1, 2 * count + 1),
                 IndexMapOf(call), call.regions()[0]);
}

Tensors SortRule(const Call& call) {
  return Sort(call.operands(), call.Integer("dimension", -1), call.regions()[0]);
}

Tensors TopKRule(const Call& call) {
  call.Require(call.Integer("largest", 1) == 1, "it can find only the largest values");
  return TopK(call[0], call.Integer("k"));
}

}  // namespace

std::vector<Rule> LayoutRules() {
  using C = const Call&;
  return {
      {"constant", 0, ConstantRule},
      {"iota", 0, IotaRule},
      {"get_dimension_size", 1, DimensionSizeRule},
      {"rng_bit_generator", 1, RandomBitsRule},
      {"broadcast_in_dim", 1, BroadcastInDimRule},
      {"broadcast", 1, BroadcastRule},
      {"reshape", 1, [](C call) { return Tensors{Reshape(call[0], call.result().shape)}; }},
      {"transpose", 1,
       [](C call) { return Tensors{Transpose(call[0], call.Dims("dims|permutation"))}; }},
      {"reverse", 1,
       [](C call) { return Tensors{Reverse(call[0], call.Dims("dims|dimensions"))}; }},
      {"slice", 1, SliceRule},
      {"concatenate", AtLeast(1),
       [](C call) { return Tensors{Concatenate(call.operands(), call.Integer("dim|dimension"))}; }},
      {"pad", 2, PadRule},
      {"dynamic_slice", AtLeast(1), DynamicSliceRule},
      {"dynamic_update_slice", AtLeast(2), DynamicUpdateRule},
      {"gather", 2, GatherRule},
      {"scatter", AtLeast(3), ScatterRule, 1},
      {"sort", AtLeast(1), SortRule, 1},
      {"top_k", 1, TopKRule},
      {"topk", 1, TopKRule},
  };
}

}  // namespace tpuvp::compiler::stablehlo
