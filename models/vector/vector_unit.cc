#include "models/vector/vector_unit.h"

#include "models/kernel/observer.h"
#include "models/vector/interpreter.h"

namespace tpuvp {

VectorUnit::VectorUnit(const sc_core::sc_module_name& name, const Place& place,
                       const ChipConfig& chip, TraceScope core_scope)
    : QueueUnit(name, place, kVectorQueue, 1, core_scope),
      live(run(), chip.vmem.size_kib * 1024,
           {static_cast<int>(chip.vector.lanes), static_cast<int>(chip.vector.sublanes)}),
      config_(chip.vector),
      vmem_bytes_(chip.vmem.size_kib * 1024),
      errors_(place, chip.vector) {
  if (!run().timing_only) vmem = std::make_unique<MemoryLink>("vmem");
}

Cycle VectorUnit::Start(Command& command, Cycle now) {
  DecodeVectorCommand(command.descriptor.data(), *command.program, decoded_);
  const VectorWork work = MeasureVectorCommand(config_, decoded_, vmem_bytes_);
  command.work.vector_ops = work.lane_ops;
  command.work.macs = work.macs;
  command.work.AddRead(MemorySpace::kVmem, work.bytes_read);
  command.work.AddWrite(MemorySpace::kVmem, work.bytes_written);

  const Cycle end =
      now + TimeVector(config_, decoded_.tile, decoded_.operands.data(), decoded_.program).Cycles();
  EndAt(command, end);
  return end;
}

void VectorUnit::End(Command& command, Cycle now) {
  const bool is_followed = run().timing_only && live.Concerns(command);
  if (run().timing_only && !is_followed && !errors_.AnyBefore(now)) return;
  // Under jitter, the next command may have started since this one was decoded.
  DecodeVectorCommand(command.descriptor.data(), *command.program, decoded_);
  const std::vector<LaneFlip> flips = errors_.Strike(command, decoded_);
  if (is_followed) {
    live.Follow(command, [this, &flips](uint8_t* image) {
      RunVectorCommand(config_, decoded_, image, /*watch_non_finite=*/false, flips);
    });
  }
  if (run().timing_only) return;
  uint8_t* memory = vmem->Direct(0, vmem_bytes_, MemoryAccess::kWrite);
  if (memory == nullptr) throw Fault("VMEM refused the vector unit direct access");
  Observer* observer = run().observer;
  const bool watch = observer != nullptr && observer->WantsNonFinite();
  if (const auto found =
          RunVectorCommand(config_, decoded_, memory, watch, flips, run().threads.get())) {
    observer->OnNonFinite(command, found->address, found->f32_bits, now);
  }
}

void VectorUnit::OnReset() {
  QueueUnit::OnReset();
  live.Renew();
}

}  // namespace tpuvp
