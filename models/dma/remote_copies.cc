// The part of DmaEngine that speaks with the router. models/ici/messages.h gives the protocol.

#include <memory>

#include "models/dma/dma_engine.h"
#include "models/kernel/fault_plan.h"

namespace tpuvp {

void DmaEngine::Offer(Command& command, const CopyPlan& plan, Cycle now) {
  const Peer peer = command.Read<DmaDescriptor>().peer;
  const Endpoints ends{static_cast<uint16_t>(place().chip),
                       static_cast<uint16_t>(run().ChipOf(peer)),
                       static_cast<uint8_t>(place().core), static_cast<uint8_t>(CoreOf(peer))};
  const CopyPlan source{plan.source};
  sending_[command.id.sequence] = {&command, ends, source, plan.bytes(),
                                   timing_.DemandsOf(mover_.TimedPart(source), place().core)};
  command.work.remote_bytes = plan.bytes();
  // Both ends' latency is paid here, once, so that the granules flow without it.
  to_router.Send(CopyOffer{ends, command.id.sequence, static_cast<uint64_t>(plan.bytes())},
                 now + timing_.LatencyOf(plan, place().core));
}

void DmaEngine::Handle(const ReadRequest& request, Cycle now) {
  const Sending& copy = sending_.at(request.copy_id);
  Passing passing{{}, copy.plan};
  Granule& granule = passing.granule;
  granule.ends = copy.ends;
  granule.part = request;
  granule.copy_bytes = copy.bytes;
  granule.descriptor = copy.command->Read<DmaDescriptor>();
  granule.arrival = ArrivalSignal(*copy.command, kThisCore, granule.descriptor.arrival_semaphore);
  Pass(kOutgoing, std::move(passing), copy.demands, now);
}

void DmaEngine::Handle(const CopySent& sent, Cycle now) {
  EndAt(*sending_.extract(sent.copy_id).mapped().command, now);
}

void DmaEngine::Handle(Granule& granule, Cycle now) {
  ++incoming_granules_;
  // The sender has checked the descriptor, and its chip is the same as this one.
  const CopyPlan plan{{}, PlanCopy(granule.descriptor, sizes_).destination};
  Pass(kIncoming, {std::move(granule), plan},
       timing_.DemandsOf(mover_.TimedPart(plan), place().core), now);
}

void DmaEngine::Pass(Stream stream, Passing passing, const PortDemands& copy_demands, Cycle now) {
  const Granule& granule = passing.granule;
  const double share =
      granule.copy_bytes == 0 ? 0 : static_cast<double>(granule.part.bytes) / granule.copy_bytes;
  Request(stream, copy_demands.Scaled(share), 1, nullptr,
          tracer_ ? tracer_->OfGranule(mover_.TimedPart(passing.plan), granule) : nullptr, now);
  PassingOn(stream).push_back(std::move(passing));
}

// A stream's transfers all have one latency here, so they are answered in order.
void DmaEngine::FinishPassing(Stream stream, Cycle now) {
  PassingList& list = PassingOn(stream);
  if (mover_.has_external_hbm()) {
    const auto passing = std::make_shared<Passing>(std::move(list.front()));
    const SyncRequest& arrival = passing->granule.arrival;
    mover_.MoveExternally(
        passing->plan, arrival.origin, arrival.pc,
        [this, stream, passing] { MoveBytes(stream, *passing); },
        [this, stream, passing](Cycle moved) { Deliver(stream, passing->granule, moved); });
  } else {
    MoveBytes(stream, list.front());
    Deliver(stream, list.front().granule, now);
  }
  list.pop_front();
}

void DmaEngine::MoveBytes(Stream stream, Passing& passing) {
  Granule& granule = passing.granule;
  const StreamRange range{static_cast<int64_t>(granule.part.offset), granule.part.bytes};
  if (flips_ != nullptr) {
    MeetFlips(granule.descriptor, passing.plan, range, granule.arrival.origin,
              {now(), granule.arrival.pc});
  }
  if (run().timing_only && mover_.Blocks(passing.plan)) {
    std::vector<uint8_t> zeros(range.bytes);
    if (stream == kOutgoing) mover_.Gather(granule.descriptor, passing.plan, range);
    if (stream == kIncoming) mover_.Scatter(granule.descriptor, passing.plan, range, zeros);
  }
  if (stream == kOutgoing) {
    granule.data = run().timing_only ? live_.Gather(granule.descriptor, range)
                                     : mover_.Gather(granule.descriptor, passing.plan, range);
  } else if (run().timing_only) {
    live_.Scatter(granule.descriptor, range, granule.data, place().core);
  } else {
    mover_.Scatter(granule.descriptor, passing.plan, range, granule.data);
  }
}

void DmaEngine::Deliver(Stream stream, Granule& granule, Cycle now) {
  if (stream == kOutgoing) return to_router.Send(std::move(granule), now + 1);
  --incoming_granules_;
  if (granule.part.bytes != granule.copy_bytes) {
    const auto copy =
        arrived_bytes_.try_emplace({granule.arrival.origin.core, granule.part.copy_id}).first;
    copy->second += granule.part.bytes;
    if (copy->second < granule.copy_bytes) return;
    arrived_bytes_.erase(copy);
  }
  if (granule.arrival.semaphore != kNoSemaphore) Signal(granule.arrival, now);
}

}  // namespace tpuvp
