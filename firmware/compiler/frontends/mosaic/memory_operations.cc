#include "firmware/compiler/frontends/mosaic/memory_operations.h"

#include <fmt/core.h>

#include <algorithm>

#include "firmware/compiler/frontends/mosaic/attributes.h"
#include "firmware/compiler/frontends/mosaic/operation_table.h"
#include "firmware/compiler/frontends/mosaic/packed_refs.h"

namespace tpuvp::compiler::mosaic {
namespace {

// Each dynamic slice makes a ref's offset deeper, and that is walked by recursion.
constexpr size_t kMaxRangeChecks = 256;

bool IsStatic(const Shape& shape) {
  return std::count(shape.begin(), shape.end(), Type::kDynamicSize) == 0;
}

}  // namespace

Ref AllocateRef(const Type& type, const std::string& name, KernelWriter& writer) {
  const TensorType& array = *type.tensor;
  writer.Require(IsStatic(array.shape), "scratch memory needs a static shape");
  if (type.memory_space == "semaphore_mem") return writer.NewSemaphores(array.shape);
  if (type.memory_space != "vmem" && type.memory_space != "smem") {
    writer.Fail(
        fmt::format("scratch memory must be in VMEM or SMEM, not in '{}'", type.memory_space));
  }
  const MemorySpace space = type.memory_space == "vmem" ? MemorySpace::kVmem : MemorySpace::kScalar;
  return Ref::Dense(writer.Allocate(name, space, array.bytes()), array);
}

bool MemoryOperations::Run(const Op& op) {
  using M = MemoryOperations;
  constexpr OperationRow<M> kRows[] = {
      {"memref.alloca", 0, 1, &M::Alloca},         {"tpu.sem_alloc", 0, 1, &M::Alloca},
      {"tpu.memref_slice", 1, 1, &M::Slice},       {"tpu.memref_squeeze", 1, 1, &M::Recast},
      {"tpu.memref_reshape", 1, 1, &M::Recast},    {"tpu.memref_bitcast", 1, 1, &M::Recast},
      {"memref.load", 1, 1, &M::LoadScalar},       {"memref.store", 2, 0, &M::StoreScalar},
      {"vector.load", 1, 1, &M::LoadVector},       {"tpu.strided_load", 1, 1, &M::LoadVector},
      {"vector.store", 2, 0, &M::StoreVector},     {"tpu.strided_store", 2, 0, &M::StoreVector},
      {"tpu.vector_store", 2, 0, &M::StoreVector},
  };
  return RunRow(*this, kRows, op, writer_);
}

void MemoryOperations::Alloca(const Op& op) {
  values_.SetRef(op.first_result, AllocateRef(op.result_types[0], "scoped", writer_));
}

std::vector<Expr> MemoryOperations::StartsIn(ValueId ref, const std::vector<ValueId>& indices) {
  std::vector<Expr> starts = values_.ScalarsOf(indices);
  if (IsPacked(values_.TypeOf(ref))) {
    Expr& row = starts[starts.size() - 2];
    writer_.Assert(Not(row & 1), "a slice of 4-bit elements must start at an even row");
    row = Expr::Apply(ScalarOp::kSra, row, 1);
  }
  return starts;
}

void MemoryOperations::Slice(const Op& op) {
  const Segments segments = SegmentsLike(op, "1**", writer_);
  const Ref& whole = values_.RefOf(segments[0][0]);
  const Shape& shape = op.result_types[0].tensor->shape;
  const size_t dynamic_sizes = std::count(shape.begin(), shape.end(), Type::kDynamicSize);
  writer_.Require(shape.size() == whole.extents.size() && segments[1].size() == shape.size() &&
                      segments[2].size() == dynamic_sizes,
                  "it needs a start and a size for each dimension");
  std::vector<Expr> sizes;
  auto dynamic = segments[2].begin();
  for (const int64_t size : shape)
    sizes.push_back(size == Type::kDynamicSize ? values_.ScalarOf(*dynamic++) : size);
  Ref slice = whole.SlicedIntoPadding(StartsIn(segments[0][0], segments[1]), sizes);
  writer_.Require(slice.range_checks.size() <= kMaxRangeChecks, "a ref is sliced too many times");
  values_.SetRef(op.first_result, std::move(slice));
}

void MemoryOperations::Recast(const Op& op) {
  const Ref& source = values_.RefOf(op.operands[0]);
  const TensorType& type = *op.result_types[0].tensor;
  const std::optional<Ref> result = op.name == "tpu.memref_squeeze" ? source.Squeezed(type.shape)
                                    : op.name == "tpu.memref_reshape"
                                        ? source.Reshaped(type.shape)
                                        : source.Bitcast(type.element);
  writer_.Require(result.has_value(),
                  "this view of a ref is not supported, since its elements have no fixed strides");
  values_.SetRef(op.first_result, *result);
}

Ref MemoryOperations::PlaceOf(const Op& op, size_t first, size_t end, const Shape& shape) {
  const Ref& whole = values_.RefOf(op.operands[first]);
  const Shape steps = NumbersOf(op.attributes, "strides", writer_);
  const size_t rank = whole.extents.size();
  writer_.Require(end == first + 1 + rank && shape.size() == rank && IsStatic(shape) &&
                      (steps.empty() || steps.size() == rank),
                  "it needs an index and a size for each dimension of its ref");
  for (size_t i = 0; i < steps.size(); ++i) {
    writer_.Require(steps[i] >= 0 && (shape[i] == 1 || Less(steps[i], whole.extents[i]).Is(1)),
                    "a stride is out of range");
  }
  const std::vector<Expr> starts =
      StartsIn(op.operands[first], {op.operands.begin() + first + 1, op.operands.begin() + end});
  std::vector<Expr> sizes(shape.begin(), shape.end());
  if (IsPacked(values_.TypeOf(op.operands[first]))) sizes[rank - 2] = shape[rank - 2] / 2;
  return whole.Sliced(starts, std::move(sizes), steps);
}

// Its range is not checked, since kernels read past the ends of tables and then ignore the value.
void MemoryOperations::LoadScalar(const Op& op) {
  const Ref place = PlaceOf(op, 0, op.operands.size(), Shape(op.operands.size() - 1, 1));
  writer_.Require(place.element == op.result_types[0].tensor->element,
                  "it must give the type that its ref holds");
  values_.SetScalar(op.first_result, writer_.LoadScalar(place));
}

void MemoryOperations::StoreScalar(const Op& op) {
  const Expr value = values_.ScalarOf(op.operands[0]);
  const Ref place = PlaceOf(op, 1, op.operands.size(), Shape(op.operands.size() - 2, 1));
  writer_.AssertInRange(place);
  writer_.StoreScalar(place, value);
}

void MemoryOperations::LoadVector(const Op& op) {
  // JAX loads what each store replaces.
  if (survey_.LastUseOf(op.first_result) < 0) return;
  const Ref place = PlaceOf(op, 0, op.operands.size(), op.result_types[0].tensor->shape);
  writer_.AssertInRange(place);
  values_.Load(op.first_result, place, /*is_constant=*/!survey_.IsWritten(op.operands[0]));
}

void MemoryOperations::StoreVector(const Op& op) {
  ValueTable::StoreOptions options{std::nullopt, NumberOf(op.attributes, "add", writer_) == 1};
  if (op.name == "tpu.vector_store" && !SegmentsLike(op, "11*?", writer_)[3].empty())
    options.mask = op.operands.back();
  const Ref place = PlaceOf(op, 1, op.operands.size() - options.mask.has_value(),
                            values_.TypeOf(op.operands[0]).tensor->shape);
  writer_.AssertInRange(place);
  values_.Store(op.operands[0], place, options);
}

}  // namespace tpuvp::compiler::mosaic
