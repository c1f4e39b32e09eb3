#include "firmware/compiler/frontends/mosaic/sync_operations.h"

#include "firmware/compiler/frontends/mosaic/attributes.h"
#include "firmware/compiler/frontends/mosaic/operation_table.h"

namespace tpuvp::compiler::mosaic {

bool SyncOperations::Run(const Op& op) {
  using S = SyncOperations;
  constexpr OperationRow<S> kRows[] = {
      {"tpu.sem_barrier", 0, 1, &S::BarrierSemaphore},
      {"tpu.enqueue_dma", 3, 0, &S::StartCopy},
      {"tpu.wait_dma2", 3, 0, &S::AwaitCopy},
      {"tpu.sem_signal", 2, 0, &S::SignalSemaphore},
      {"tpu.sem_wait", 2, 0, &S::AwaitSemaphore},
  };
  return RunRow(*this, kRows, op, writer_);
}

void SyncOperations::BarrierSemaphore(const Op& op) {
  writer_.Require(writer_.kernel().collective_id.has_value(),
                  "a barrier semaphore needs a collective_id");
  values_.SetRef(op.first_result,
                 Ref::Dense(Ref::kSemaphores, {ElementType::kI32, {}},
                            Expr(PallasKernel::kBarrierSemaphore) - PallasKernel::kFirstSemaphore));
}

Expr SyncOperations::SemaphoreOf(ValueId ref) {
  const Ref& semaphore = values_.RefOf(ref);
  writer_.Require(semaphore.is_semaphore() && semaphore.bytes().Is(sizeof(int32_t)),
                  "one semaphore is expected here");
  writer_.AssertInRange(semaphore);
  return semaphore.offset;
}

std::optional<Expr> SyncOperations::PeerOf(const std::vector<ValueId>& device,
                                           const std::vector<ValueId>& core) {
  if (device.empty() && core.empty()) return std::nullopt;
  const Expr own_core = writer_.site().builder.limits().cores > 1 ? Expr(kCoreIndex) : 0;
  const Expr core_index = core.empty() ? own_core : values_.ScalarOf(core[0]);
  return writer_.PeerOf(device.empty() ? std::nullopt : std::optional(values_.ScalarOf(device[0])),
                        core_index);
}

Expr SyncOperations::UnitsOf(const Ref& data, ValueId semaphore) {
  const std::optional<int64_t> unit = survey_.UnitBytesOf(semaphore);
  if (!unit) return 1;
  const int64_t unit_bytes = *unit;
  int64_t fixed_bytes = BytesOf(data.element);
  Expr times = 1;
  for (const Expr& extent : data.extents) {
    if (const std::optional<int64_t> size = extent.constant()) {
      fixed_bytes *= *size;
    } else {
      times = times * extent;
    }
  }
  if (fixed_bytes % unit_bytes == 0) return writer_.Keep(times * (fixed_bytes / unit_bytes));
  writer_.Assert(Not(data.bytes() % unit_bytes), "this waits for a part of a copy");
  return writer_.Keep(data.bytes() / unit_bytes);
}

void SyncOperations::StartCopy(const Op& op) {
  const Segments segments = SegmentsLike(op, "1?11???", writer_);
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
  const Expr units = UnitsOf(target, segments[kTargetSemaphore][0]);
  writer_.When(units, [&] {
    writer_.PostAtOnce(route.arrival.value_or(route.done), units - 1, route.peer);
    if (peer)
      writer_.PostAtOnce(route.done, UnitsOf(target, segments[kSourceSemaphore][0]) - 1, kThisCore);
    writer_.StartCopy(source, target, route);
  });
}

void SyncOperations::AwaitCopy(const Op& op) {
  values_.EndComputation();
  const Expr semaphore = SemaphoreOf(op.operands[0]);
  writer_.Await(semaphore, UnitsOf(values_.RefOf(op.operands[2]), op.operands[0]));
}

void SyncOperations::SignalSemaphore(const Op& op) {
  const Segments segments = SegmentsLike(op, "11???", writer_);
  values_.EndComputation();
  const Expr peer = PeerOf(segments[2], segments[3]).value_or(kThisCore);
  const Expr count = values_.ScalarOf(segments[1][0]);
  writer_.Post(SemaphoreOf(segments[0][0]), count, peer);
}

void SyncOperations::AwaitSemaphore(const Op& op) {
  values_.EndComputation();
  const Expr count = values_.ScalarOf(op.operands[1]);
  writer_.Await(SemaphoreOf(op.operands[0]), count);
}

}  // namespace tpuvp::compiler::mosaic
