// Operations that make tensors, or move their elements.

#include "firmware/compiler/frontends/stablehlo/literals.h"
#include "firmware/compiler/frontends/stablehlo/rules.h"
#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/collectives.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/indexing.h"
#include "firmware/compiler/frontends/tensor/layout.h"
#include "firmware/compiler/frontends/tensor/packing.h"
#include "firmware/compiler/frontends/tensor/random.h"
#include "firmware/compiler/frontends/tensor/sort.h"

namespace tpuvp::compiler::stablehlo {
namespace {

Tensors ConstantRule(const Call& call) {
  const Attribute& value = call.Get(kConstantValue);
  std::string bytes = TensorBytes(value, call.module(), call.builder());
  call.Require(!value.dense_type.is_f64, "its value is f64, but its result is not");
  return {Constant(call.builder(), *value.dense_type.tensor, std::move(bytes))};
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
  const std::string_view algorithm = LastWord(call.Get("algorithm|rng_algorithm"));
  call.Require(
      algorithm == "PHILOX" || algorithm == "DEFAULT",
      "only PHILOX and DEFAULT are supported; jax.random's default keys need no THREE_FRY");
  return RandomBits(call[0], call.result(1));
}

Tensors BroadcastInDimRule(const Call& call) {
  call.Find("known_expanding_dimensions");
  call.Find("known_nonexpanding_dimensions");
  return {Broadcast(call[0], call.result().shape, call.Dims("dims|broadcast_dimensions"))};
}

Tensors BroadcastRule(const Call& call) {
  const Shape added = call.Integers("sizes|broadcast_sizes");
  const Shape shape = Concatenated(added, call[0].shape());
  call.Require(shape == call.result().shape, "the result must have the sizes before the operand's");
  return {Broadcast(call[0], shape, Range(added.size(), shape.size()))};
}

Tensors ReshapeRule(const Call& call) { return {Reshape(call[0], call.result().shape)}; }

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
  return {DynamicSlice(call[0], call.Operands(1, call.operands().size()),
                       call.Integers("sizes|slice_sizes"))};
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
  const IndexMap map = IndexMapOf(call);
  const Shape sizes = call.Integers("slice_sizes");
  const std::optional<Tensor> packed = GatherOfPacked(call[0], call[1], map, sizes);
  return {packed ? *packed : Gather(call[0], call[1], map, sizes)};
}

// The result has the operand's dimensions, with those of the indices in place of `dim`.
Tensors IndexSelectRule(const Call& call) {
  const auto from_front = [](int64_t number, int rank) {
    return static_cast<int>(number < 0 ? number + rank : number);
  };
  const int rank = call[0].rank();
  const int dimension = from_front(call.Integer("dim"), rank);
  const int batch = from_front(call.Integer("batch_dims"), call[1].rank());
  call.Require(0 <= batch && batch <= dimension && dimension < rank && batch <= call[1].rank(),
               "dim must be a dimension of the operand, after those of the batch");
  const int after = dimension + call[1].rank() - batch;
  const IndexMap map{
      Concatenated(Range(batch, dimension), Range(after, after + rank - dimension - 1)),
      {dimension},
      {dimension},
      Range(0, batch),
      Range(0, batch),
      call[1].rank()};
  Shape sizes = call[0].shape();
  for (const int i : Concatenated(Range(0, batch), {dimension})) sizes[i] = 1;
  return {Gather(call[0], call[1], map, sizes)};
}

Tensors ScatterRule(const Call& call) {
  const size_t count = call.operands().size() / 2;
  call.Require(call.operands().size() % 2 == 1, "it needs as many updates as inputs");
  return Scatter(call.PromotedOperands(0, count), call[count],
                 call.PromotedOperands(count + 1, 2 * count + 1), IndexMapOf(call),
                 call.regions()[0]);
}

Tensors SortRule(const Call& call) {
  return Sort(call.operands(), call.Integer("dimension", -1), call.regions()[0]);
}

Tensors TopKRule(const Call& call) {
  if (call.Integer("largest", 1) != 0) return TopK(call[0], call.Integer("k"));
  // Both turn the whole order round, and undo themselves.
  const auto opposite = [](const Tensor& x) { return IsFloat(x.element()) ? -x : ~x; };
  const Tensors largest = TopK(opposite(call[0]), call.Integer("k"));
  return {opposite(largest[0]), largest[1]};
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
      {"reshape", 1, ReshapeRule},
      // The result's type is static, so the operand that holds its shape says nothing more.
      {"dynamic_broadcast_in_dim", 2, BroadcastInDimRule},
      {"dynamic_iota", 1, IotaRule},
      {"dynamic_reshape", 2, ReshapeRule},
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
      {"torch_index_select", 2, IndexSelectRule},
      {"scatter", AtLeast(3), ScatterRule, 1},
      {"sort", AtLeast(1), SortRule, 1},
      {"top_k", 1, TopKRule},
      {"topk", 1, TopKRule},
  };
}

}  // namespace tpuvp::compiler::stablehlo
