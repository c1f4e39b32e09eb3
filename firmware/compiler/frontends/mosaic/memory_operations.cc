#include "firmware/compiler/frontends/mosaic/memory_operations.h"

#include <fmt/core.h>

#include <algorithm>

#include "firmware/compiler/frontends/mosaic/attributes.h"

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
  struct Row {
    std::string_view name;
    size_t least_operands;
    size_t results;
    void (M::*run)(const Op&);
  };
  constexpr Row kRows[] = {
      {"memref.alloca", 0, 1, &M::Alloca},
      {"tpu.sem_alloc", 0, 1, &M::Alloca},
      {"tpu.sem_barrier", 0, 1, &M::BarrierSemaphore},
      {"tpu.memref_slice", 1, 1, &M::Slice},
      {"tpu.memref_squeeze", 1, 1, &M::Recast},
      {"tpu.memref_reshape", 1, 1, &M::Recast},
      {"tpu.memref_bitcast", 1, 1, &M::Recast},
      {"memref.load", 1, 1, &M::LoadScalar},
      {"memref.store", 2, 0, &M::StoreScalar},
      {"vector.load", 1, 1, &M::LoadVector},
      {"tpu.strided_load", 1, 1, &M::LoadVector},
      {"vector.store", 2, 0, &M::StoreVector},
      {"tpu.strided_store", 2, 0, &M::StoreVector},
      {"tpu.vector_store", 2, 0, &M::StoreVector},
      {"tpu.enqueue_dma", 3, 0, &M::StartCopy},
      {"tpu.wait_dma2", 3, 0, &M::AwaitCopy},
      {"tpu.sem_signal", 2, 0, &M::SignalSemaphore},
      {"tpu.sem_wait", 2, 0, &M::AwaitSemaphore},
  };
  const Row* row = std::find_if(std::begin(kRows), std::end(kRows),
                                [&](const Row& each) { return each.name == op.name; });
  if (row == std::end(kRows)) return false;
  writer_.Require(
      op.operands.size() >= row->least_operands && op.result_types.size() == row->results,
      "it has the wrong number of operands or results");
  (this->*row->run)(op);
  return true;
}

MemoryOperations::Segments MemoryOperations::SegmentsLike(const Op& op,
                                                          std::string_view pattern) const {
  std::optional<Segments> segments = SegmentsOf(op, pattern.size());
  const auto fits = [](char wanted, const std::vector<ValueId>& segment) {
    return wanted == '*' || segment.size() == 1 || (wanted == '?' && segment.empty());
  };
  writer_.Require(segments && std::equal(pattern.begin(), pattern.end(), segments->begin(), fits),
                  "its operandSegmentSizes do not suit it");
  return std::move(*segments);
}

void MemoryOperations::Alloca(const Op& op) {
  values_.SetRef(op.first_result, AllocateRef(op.result_types[0], "scoped", writer_));
}

void MemoryOperations::BarrierSemaphore(const Op& op) {
  writer_.Require(writer_.kernel().collective_id.has_value(),
                  "a barrier semaphore needs a collective_id");
  values_.SetRef(op.first_result,
                 Ref::Dense(Ref::kSemaphores, {ElementType::kI32, {}},
                            Expr(PallasKernel::kBarrierSemaphore) - PallasKernel::kFirstSemaphore));
}

void MemoryOperations::Slice(const Op& op) {
  const Segments segments = SegmentsLike(op, "1**");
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
  Ref slice = whole.Sliced(values_.ScalarsOf(segments[1]), std::move(sizes));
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
      values_.ScalarsOf({op.operands.begin() + first + 1, op.operands.begin() + end});
  return whole.Sliced(starts, {shape.begin(), shape.end()}, steps);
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
  if (op.name == "tpu.vector_store" && !SegmentsLike(op, "11*?")[3].empty())
    options.mask = op.operands.back();
  const Ref place = PlaceOf(op, 1, op.operands.size() - options.mask.has_value(),
                            values_.TypeOf(op.operands[0]).tensor->shape);
  writer_.AssertInRange(place);
  values_.Store(op.operands[0], place, options);
}

Expr MemoryOperations::SemaphoreOf(ValueId ref) {
  const Ref& semaphore = values_.RefOf(ref);
  writer_.Require(semaphore.is_semaphore() && semaphore.bytes().Is(sizeof(int32_t)),
                  "one semaphore is expected here");
  writer_.AssertInRange(semaphore);
  return semaphore.offset;
}

std::optional<Expr> MemoryOperations::PeerOf(const std::vector<ValueId>& device,
                                             const std::vector<ValueId>& core) {
  if (device.empty() && core.empty()) return std::nullopt;
  const Expr own_core = writer_.site().builder.limits().cores > 1 ? Expr(kCoreIndex) : 0;
  const Expr core_index = core.empty() ? own_core : values_.ScalarOf(core[0]);
  return writer_.PeerOf(device.empty() ? std::nullopt : std::optional(values_.ScalarOf(device[0])),
                        core_index);
}

// A TPU's DMA semaphores count bytes, and these count copies. If a semaphore's copies all have one
// size, that converts a wait. If not, the scalar core keeps a ledger, and waits for all the copies
// with their last bytes: an earlier wait could not tell which have ended. It does not know what
// other chips send, so there each wait takes one copy.
bool MemoryOperations::NeedsLedger(ValueId semaphore) const {
  const Survey::Copies copies = survey_.CopiesThatSignal(semaphore);
  return copies.are_local &&
         (copies.bytes.size() > 1 || copies.bytes.count(Type::kDynamicSize) != 0);
}

std::pair<Ref, Ref> MemoryOperations::LedgerOf(const Expr& semaphore) {
  if (!ledger_) ledger_ = writer_.NewTemporary(MemorySpace::kScalar, 0);
  Buffer& buffer = writer_.kernel().buffers[*ledger_];
  buffer.bytes = 2 * sizeof(int32_t) * writer_.kernel().semaphore_count;
  buffer.contents.assign(buffer.bytes, 0);
  const TensorType word{ElementType::kI32, {}};
  return {Ref::Dense(*ledger_, word, semaphore * 2), Ref::Dense(*ledger_, word, semaphore * 2 + 1)};
}

void MemoryOperations::StartCopy(const Op& op) {
  const Segments segments = SegmentsLike(op, "1?11???");
  values_.EndComputation();
  const Ref& source = values_.RefOf(segments[kSource][0]);
  const Ref& target = values_.RefOf(segments[kTarget][0]);
  writer_.AssertInRange(source);
  writer_.AssertInRange(target);
  KernelWriter::Route route{SemaphoreOf(segments[kTargetSemaphore][0])};
  const std::optional<Expr> peer = PeerOf(segments[kDevice], segments[kCore]);
  writer_.Require(peer.has_value() != segments[kSourceSemaphore].empty(),
                  "a remote copy, and no other, has two semaphores");
  if (peer) route = {SemaphoreOf(segments[kSourceSemaphore][0]), route.done, *peer};
  if (NeedsLedger(segments[kTargetSemaphore][0])) {
    const auto [bytes, copies] = LedgerOf(route.done);
    writer_.StoreScalar(bytes, writer_.LoadScalar(bytes) + target.bytes());
    writer_.StoreScalar(copies, writer_.LoadScalar(copies) + 1);
  }
  writer_.StartCopy(source, target, route);
}

void MemoryOperations::AwaitCopy(const Op& op) {
  values_.EndComputation();
  const Expr semaphore = SemaphoreOf(op.operands[0]);
  const Expr wanted = values_.RefOf(op.operands[2]).bytes();
  if (NeedsLedger(op.operands[0])) {
    const auto [bytes, copies] = LedgerOf(semaphore);
    const Expr left = writer_.Keep(writer_.LoadScalar(bytes) - wanted);
    writer_.Assert(Not(Less(left, 0)), "this waits for more bytes than have been sent");
    writer_.StoreScalar(bytes, left);
    writer_.When(Not(left), [&, copies = copies] {
      writer_.Await(semaphore, writer_.LoadScalar(copies));
      writer_.StoreScalar(copies, 0);
    });
    return;
  }
  const std::set<int64_t> sizes = survey_.CopiesThatSignal(op.operands[0]).bytes;
  if (sizes.size() != 1 || *sizes.begin() == Type::kDynamicSize) return writer_.Await(semaphore, 1);
  writer_.Assert(Not(wanted % *sizes.begin()), "this waits for a part of a copy");
  writer_.Await(semaphore, writer_.Keep(wanted / *sizes.begin()));
}

void MemoryOperations::SignalSemaphore(const Op& op) {
  const Segments segments = SegmentsLike(op, "11???");
  values_.EndComputation();
  const Expr peer = PeerOf(segments[2], segments[3]).value_or(kThisCore);
  const Expr count = values_.ScalarOf(segments[1][0]);
  writer_.Post(SemaphoreOf(segments[0][0]), count, peer);
}

void MemoryOperations::AwaitSemaphore(const Op& op) {
  values_.EndComputation();
  const Expr count = values_.ScalarOf(op.operands[1]);
  writer_.Await(SemaphoreOf(op.operands[0]), count);
}

}  // namespace tpuvp::compiler::mosaic
