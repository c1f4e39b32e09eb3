// The part of DmaEngine that copies to and from the host's memory.

#include "models/dma/dma_engine.h"
#include "models/kernel/fault_plan.h"

namespace tpuvp {

void DmaEngine::StartHostCopy(Command& command, const HostCopyPlan& plan, Cycle now) {
  HostCopy copy{plan.to_host, plan.bytes, now + start_cycles_};
  copy.descriptor = command.Read<DmaDescriptor>();
  if (copy.descriptor.peer != kThisCore && copy.descriptor.peer != place().peer()) {
    throw BadCopy("it has both an end in host memory and a peer");
  }
  const CopyPlan& ends = plan.on_chip;
  command.work.AddRead(ends.source.space, ends.source.bytes.bytes());
  command.work.AddWrite(ends.destination.space, ends.bytes());

  copy.demands = timing_.DemandsOf(mover_.TimedPart(ends), place().core);
  copy.steers = !plan.to_host && ends.destination.space == MemorySpace::kScalar;
  copy.origin = place().peer();
  copy.core = place().core;
  copy.chip_end = [this, plan, descriptor = copy.descriptor, id = command.id, pc = command.pc](
                      StreamRange range, std::vector<uint8_t>& burst) {
    if (flips_ != nullptr) MeetFlips(descriptor, plan.on_chip, range, id, {this->now(), pc});
    if (!plan.to_host) return mover_.Scatter(descriptor, plan.on_chip, range, burst);
    burst = mover_.Gather(descriptor, plan.on_chip, range);
  };
  copy.on_end = [this, &command](Cycle arrival, const std::string& error) {
    if (!error.empty()) return Fail(command.id, command.pc, "host link: " + error);
    EndAt(command, std::max(arrival, this->now() + 1));
  };
  const Cycle ready = std::max(copy.ready, now + 1);
  to_host_link.Send(std::move(copy), ready);
}

// The link has moved the values. A timing-only run keeps those that came to scalar memory.
void DmaEngine::FollowHostCopy(const Command& command, const HostCopyPlan& plan) {
  if (!run().timing_only || plan.to_host) return;
  if (plan.on_chip.destination.space != MemorySpace::kScalar) return live_.ForgetResultsOf(command);
  VisitRows(command.Read<DmaDescriptor>(), {0, plan.bytes}, /*of_source=*/false,
            [this](uint64_t address, uint64_t bytes) {
              live_.missing().Forget({address, bytes});
            });
}

}  // namespace tpuvp
