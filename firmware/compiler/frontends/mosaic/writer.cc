#include "firmware/compiler/frontends/mosaic/writer.h"

#include <fmt/core.h>

#include <algorithm>

#include "firmware/compiler/ir/tile/dma_queues.h"
#include "models/arch/isa/commands/dma.h"
#include "support/input_error.h"

namespace tpuvp::compiler::mosaic {
namespace {

// The first semaphores are the fences of the two DMA queues.
constexpr int kFenceSemaphores = 2;
constexpr int64_t kMaxSemaphores = 1 << 15;

Expr HardwareNumber(const Expr& semaphore) { return semaphore + PallasKernel::kFirstSemaphore; }

// Term by term, so that constants meet.
Expr Scaled(const Expr& offset, int64_t factor) {
  const Expr::Binary* sum = offset.binary();
  if (sum == nullptr || sum->op != ScalarOp::kAdd) return offset * factor;
  return Scaled(sum->left, factor) + Scaled(sum->right, factor);
}

View ViewOf(const Ref& ref) {
  const int64_t bytes = BytesOf(ref.element);
  View view{ref.buffer, Scaled(ref.offset, bytes), ref.strides};
  for (int64_t& stride : view.strides) stride *= bytes;
  return view;
}

// Beside the row, once those that are contiguous on both sides have been joined.
size_t AxesOf(const Copy& copy) {
  size_t axes = 0;
  Expr next_source = copy.element_bytes;
  Expr next_target = copy.element_bytes;
  for (size_t i = copy.extents.size(); i-- > 0;) {
    if (copy.extents[i].Is(1)) continue;
    axes +=
        !next_source.Is(copy.source->strides[i]) || !next_target.Is(copy.destination.strides[i]);
    next_source = copy.extents[i] * copy.source->strides[i];
    next_target = copy.extents[i] * copy.destination.strides[i];
  }
  return axes;
}

}  // namespace

KernelWriter::KernelWriter(const CallSite& site, const std::vector<TensorType>& tensors,
                           int result_count)
    : site_(site), origin_(site.origin), semaphores_in_use_(kFenceSemaphores) {
  for (const TensorType& type : tensors)
    kernel_->buffers.push_back({"", MemorySpace::kHbm, type.bytes()});
  kernel_->variable_count = PallasKernel::IsUsed(result_count).id;
  kernel_->semaphore_count = kFenceSemaphores;
}

std::shared_ptr<const PallasKernel> KernelWriter::Finish() { return std::move(kernel_); }

void KernelWriter::Fail(const std::string& cause) const {
  throw InputError(site_.file, origin_.line, origin_.kind + ": " + cause);
}

void KernelWriter::Require(bool condition, const char* cause) const {
  if (!condition) Fail(cause);
}

BufferId KernelWriter::Allocate(const std::string& name, MemorySpace space, int64_t bytes) {
  if (const auto found = free_.find({space, bytes}); found != free_.end()) {
    return allocated_.emplace_back(free_.extract(found).mapped());
  }
  const BufferId buffer = NewTemporary(space, bytes);
  kernel_->buffers[buffer].name = name;
  kernel_->writes.push_back(buffer);
  return allocated_.emplace_back(buffer);
}

BufferId KernelWriter::NewTemporary(MemorySpace space, int64_t bytes) {
  // This also keeps sums of sizes from overflowing.
  if (static_cast<uint64_t>(bytes) > WindowOf(space).max_bytes) {
    Fail(fmt::format("an array of {} bytes does not fit {}", bytes, WindowOf(space).name));
  }
  kernel_->buffers.push_back({"value", space, bytes});
  return kernel_->buffers.size() - 1;
}

Ref KernelWriter::NewSemaphores(const Shape& shape) {
  Require(ElementCount(shape) <= kMaxSemaphores - semaphores_in_use_,
          "the kernel has too many semaphores");
  const int first = semaphores_in_use_;
  semaphores_in_use_ += ElementCount(shape);
  kernel_->semaphore_count = std::max(kernel_->semaphore_count, semaphores_in_use_);
  return Ref::Dense(Ref::kSemaphores, {ElementType::kI32, shape}, first);
}

void KernelWriter::WithScope(const std::function<void()>& write) {
  const size_t outer_buffers = allocated_.size();
  const int outer_semaphores = semaphores_in_use_;
  write();
  for (; allocated_.size() > outer_buffers; allocated_.pop_back()) {
    const Buffer& buffer = kernel_->buffers[allocated_.back()];
    free_.emplace(Size{buffer.space, buffer.bytes}, allocated_.back());
  }
  semaphores_in_use_ = outer_semaphores;
}

MemorySpace KernelWriter::SpaceOf(const Ref& ref) const {
  Require(!ref.is_semaphore(), "it needs memory, not a semaphore");
  return kernel_->buffers[ref.buffer].space;
}

int64_t KernelWriter::allocated_vmem_bytes() const {
  int64_t bytes = 0;
  for (const BufferId id : kernel_->writes) {
    if (kernel_->buffers[id].space == MemorySpace::kVmem) bytes += kernel_->buffers[id].bytes;
  }
  return bytes;
}

Variable KernelWriter::NewVariable(const Expr& value) {
  const Variable variable{kernel_->variable_count++};
  Set(variable, value);
  return variable;
}

Expr KernelWriter::Keep(const Expr& value) {
  return value.binary() != nullptr ? Expr(NewVariable(value)) : value;
}

Block KernelWriter::Capture(const std::function<void()>& write) {
  Block body;
  Block* const outer = std::exchange(block_, &body);
  std::set<std::string> checked = std::exchange(checked_, {});
  fenced_queues_.clear();
  write();
  fenced_queues_.clear();
  checked_ = std::move(checked);
  block_ = outer;
  return body;
}

void KernelWriter::When(const Expr& condition, const std::function<void()>& write) {
  if (condition.Is(0)) return;
  if (condition.constant()) return write();
  const std::set<int> fenced = fenced_queues_;
  std::set<int> still_fenced;
  Append({If{condition,
             Capture([&] {
               fenced_queues_ = fenced;
               write();
               for (const int queue : fenced) {
                 if (fenced_queues_.count(queue) != 0) still_fenced.insert(queue);
               }
             }),
             {}}});
  fenced_queues_ = std::move(still_fenced);
}

void KernelWriter::Assert(const Expr& condition, const std::string& message) {
  When(Not(condition), [&] { AppendPart("check", {{Abort{origin_.source + ": " + message}}}); });
}

void KernelWriter::AssertInRange(const Ref& ref) {
  for (const Expr& check : ref.range_checks) {
    if (!checks_bounds_ || !checked_.insert(ToString(check)).second) continue;
    Assert(check, "an index of the kernel is out of range");
  }
}

Expr KernelWriter::LoadScalar(const Ref& ref) {
  Require(SpaceOf(ref) == MemorySpace::kScalar && ref.parts == 1, "it needs a ref in SMEM");
  Require(!IsFloat(ref.element) || ref.element == ElementType::kF32, "a float in SMEM must be f32");
  const Variable variable{kernel_->variable_count++};
  Append({Load{variable, ViewOf(ref), ref.element}});
  return variable;
}

void KernelWriter::StoreScalar(const Ref& ref, const Expr& value) {
  Require(SpaceOf(ref) == MemorySpace::kScalar && ref.parts == 1, "it needs a ref in SMEM");
  Require(!IsFloat(ref.element) || ref.element == ElementType::kF32, "a float in SMEM must be f32");
  Append({Store{ViewOf(ref), ref.element, value}});
}

Expr KernelWriter::FetchScalar(const Ref& ref) {
  const int64_t bytes = BytesOf(ref.element);
  const View cell{NewTemporary(MemorySpace::kScalar, bytes), 0, {}};
  const Variable variable{kernel_->variable_count++};
  AppendPart("bring a value to the scalar core",
             {{Copy{kScalarLoadQueue, bytes, {}, ViewOf(ref), 0, cell}},
              {Load{variable, cell, ref.element}}});
  return variable;
}

void KernelWriter::AppendPart(std::string comment, Block body) {
  Kernel part{std::move(comment), std::move(body)};
  part.region_id = kernel_->parts.size();
  kernel_->parts.emplace_back(origin_);
  Append({std::move(part)});
}

void KernelWriter::AddComputation(Computation computation) {
  AppendPart("", {});
  kernel_->parts.back() = std::move(computation);
  fenced_queues_.clear();
}

int KernelWriter::QueueFor(const Ref& target) const {
  return SpaceOf(target) == MemorySpace::kHbm ? kStoreQueue : kLoadQueue;
}

void KernelWriter::FenceCopiesTo(const Ref& target) {
  const int queue = QueueFor(target);
  if (!fenced_queues_.insert(queue).second) return;
  const Expr fence = HardwareNumber(queue == kLoadQueue ? 0 : 1);
  AppendPart("copy", {{Signal{kVectorQueue, fence}}, {Wait{DmaQueue(queue), fence}}});
}

void KernelWriter::StartCopy(const Ref& source, const Ref& target, const Route& route) {
  const Ref from = source.AsStored();
  const Ref to = target.AsStored();
  Require(!from.is_semaphore() && from.extents.size() == to.extents.size() &&
              BytesOf(from.element) == BytesOf(to.element) &&
              (!from.shape() || !to.shape() || from.shape() == to.shape()),
          "the two sides of a copy must have the same shape and type");
  Copy copy{QueueFor(to), BytesOf(to.element), to.extents, ViewOf(from), 0, ViewOf(to)};
  for (size_t i = 0; i < copy.extents.size(); ++i) {
    const Expr in_padding = from.Overhang(i).Is(0) ? to.Overhang(i)
                            : to.Overhang(i).Is(0) ? from.Overhang(i)
                                                   : Max(from.Overhang(i), to.Overhang(i));
    if (!in_padding.Is(0)) copy.extents[i] = Keep(copy.extents[i] - in_padding);
  }
  Require(AxesOf(copy) <= kDmaAxes, "a copy may have strides along at most four dimensions");
  copy.peer = route.peer;
  copy.done_semaphore = HardwareNumber(route.done);
  if (route.arrival) copy.arrival_semaphore = HardwareNumber(*route.arrival);
  FenceCopiesTo(to);
  AppendPart("copy", {{std::move(copy)}});
}

void KernelWriter::Await(const Expr& semaphore, const Expr& count) {
  When(count, [&] {
    AppendPart("wait", {{Wait{kScalarQueue, HardwareNumber(semaphore), count}}});
  });
}

void KernelWriter::Post(const Expr& semaphore, const Expr& count, const Expr& peer) {
  AppendPart("signal", {{Signal{kVectorQueue, HardwareNumber(semaphore), peer, count}}});
}

void KernelWriter::PostAtOnce(const Expr& semaphore, const Expr& count, const Expr& peer) {
  When(count, [&] {
    AppendPart("copy", {{Signal{kScalarQueue, HardwareNumber(semaphore), peer, count}}});
  });
}

Expr KernelWriter::PeerOf(const std::optional<Expr>& partition, const Expr& core) {
  const Limits& limits = site_.builder.limits();
  Assert(Both(Below(core, limits.cores), Below(partition.value_or(0), limits.chips)),
         "there is no such device or core");
  Expr chip = kChipIndex;
  if (partition) {
    const TensorType table{ElementType::kU32, {limits.chips}};
    if (!kernel_->chip_table)
      kernel_->chip_table = NewTemporary(MemorySpace::kScalar, table.bytes());
    chip = LoadScalar(Ref::Dense(*kernel_->chip_table, table, *partition));
  }
  return Keep(chip * limits.cores + core + 1);
}

}  // namespace tpuvp::compiler::mosaic
