// The part of DmaEngine that speaks with the router. models/ici/messages.h gives the protocol.

#include <memory>
#include <stdexcept>

#include "models/dma/dma_engine.h"
#include "models/kernel/fault_plan.h"

namespace tpuvp {
namespace {

// A copy's id is its sequence number, and then its place among those being sent.
constexpr int kSendingSlotBits = 20;

uint32_t SendingSlotOf(uint64_t copy_id) { return copy_id % (1 << kSendingSlotBits); }

}  // namespace

Endpoints DmaEngine::EndsTo(Peer peer) const {
  return {static_cast<uint16_t>(place().chip), static_cast<uint16_t>(run().ChipOf(peer)),
          static_cast<uint8_t>(place().core), static_cast<uint8_t>(CoreOf(peer))};
}

void DmaEngine::Offer(Command& command, const CopyPlan& plan, Cycle now) {
  const uint64_t copy_id = command.id.sequence << kSendingSlotBits | sending_.Add(&command);
  command.work.remote_bytes = plan.bytes();
  // Both ends' latency is paid here, once, so that the granules flow without it.
  to_router.Send(
      CopyOffer{EndsTo(command.Read<DmaDescriptor>().peer), copy_id, command.work.remote_bytes},
      now + timing_.LatencyOf(plan, place().core));
}

Command& DmaEngine::BeingSent(uint64_t copy_id) const {
  const uint32_t slot = SendingSlotOf(copy_id);
  if (slot >= sending_.slot_count() || sending_[slot] == nullptr ||
      sending_[slot]->id.sequence != copy_id >> kSendingSlotBits) {
    throw std::logic_error("the router names a copy that is not being sent");
  }
  return *sending_[slot];
}

void DmaEngine::Handle(const ReadRequest& request, Cycle now) {
  const Command& command = BeingSent(request.copy_id);
  const auto descriptor = command.Read<DmaDescriptor>();
  const CopyPlan whole = PlanCopy(descriptor, sizes_);
  Boxed<GranuleContents> contents(
      GranuleContents{static_cast<uint64_t>(whole.bytes()), descriptor,
                      ArrivalSignal(command, kThisCore, descriptor.arrival_semaphore)});
  Pass(kOutgoing, {EndsTo(descriptor.peer), request, std::move(contents)}, {whole.source}, now);
}

void DmaEngine::Handle(const CopySent& sent, Cycle now) {
  EndAt(BeingSent(sent.copy_id), now);
  const uint32_t slot = SendingSlotOf(sent.copy_id);
  sending_[slot] = nullptr;
  sending_.Remove(slot);
}

void DmaEngine::Handle(Granule& granule, Cycle now) {
  ++incoming_granules_;
  const CopyPlan plan = PlanOn(kIncoming, granule.contents->descriptor);
  Pass(kIncoming, std::move(granule), plan, now);
}

// The sender has checked the descriptor, and its chip is the same as this one.
CopyPlan DmaEngine::PlanOn(Stream stream, const DmaDescriptor& descriptor) const {
  CopyPlan plan = PlanCopy(descriptor, sizes_);
  (stream == kOutgoing ? plan.destination : plan.source) = {};
  return plan;
}

void DmaEngine::Pass(Stream stream, Granule granule, const CopyPlan& plan, Cycle now) {
  const uint64_t copy_bytes = granule.contents->copy_bytes;
  const double share = copy_bytes == 0 ? 0 : static_cast<double>(granule.part.bytes) / copy_bytes;
  const CopyPlan timed = mover_.TimedPart(plan);
  Request(stream, timing_.DemandsOf(timed, place().core).Scaled(share), 1, nullptr,
          tracer_ ? tracer_->OfGranule(timed, granule) : nullptr, now);
  passing_.Push(PassingOn(stream), passing_.Add(std::move(granule)));
}

// A stream's transfers all have one latency here, so they are answered in order.
void DmaEngine::FinishPassing(Stream stream, Cycle now) {
  const auto index = passing_.Pop(PassingOn(stream));
  Granule granule = std::move(passing_[index]);
  passing_.Remove(index);
  if (!mover_.has_external_hbm()) {
    MoveBytes(stream, granule);
    return Deliver(stream, granule, now);
  }
  const auto shared = std::make_shared<Granule>(std::move(granule));
  const GranuleContents& contents = *shared->contents;
  mover_.MoveExternally(
      PlanOn(stream, contents.descriptor), contents.arrival.origin, contents.arrival.pc,
      [this, stream, shared] { MoveBytes(stream, *shared); },
      [this, stream, shared](Cycle moved) { Deliver(stream, *shared, moved); });
}

void DmaEngine::MoveBytes(Stream stream, Granule& granule) {
  GranuleContents& contents = *granule.contents;
  const DmaDescriptor& descriptor = contents.descriptor;
  const StreamRange range{static_cast<int64_t>(granule.part.offset), granule.part.bytes};
  const auto plan = [&] { return PlanOn(stream, descriptor); };
  if (flips_ != nullptr) {
    MeetFlips(descriptor, plan(), range, contents.arrival.origin, {now(), contents.arrival.pc});
  }
  if (run().timing_only && mover_.has_external_hbm() && mover_.Blocks(plan())) {
    std::vector<uint8_t> zeros(range.bytes);
    if (stream == kOutgoing) mover_.Gather(descriptor, plan(), range);
    if (stream == kIncoming) mover_.Scatter(descriptor, plan(), range, zeros);
  }
  if (stream == kOutgoing) {
    contents.data = run().timing_only ? live_.Gather(descriptor, range)
                                      : mover_.Gather(descriptor, plan(), range);
  } else if (run().timing_only) {
    live_.Scatter(descriptor, range, contents.data, place().core);
  } else {
    mover_.Scatter(descriptor, plan(), range, contents.data);
  }
}

void DmaEngine::Deliver(Stream stream, Granule& granule, Cycle now) {
  if (stream == kOutgoing) return to_router.Send(std::move(granule), now + 1);
  --incoming_granules_;
  const GranuleContents& contents = *granule.contents;
  if (granule.part.bytes != contents.copy_bytes) {
    const auto copy =
        arrived_bytes_.try_emplace({contents.arrival.origin.core, granule.part.copy_id}).first;
    copy->second += granule.part.bytes;
    if (copy->second < contents.copy_bytes) return;
    arrived_bytes_.erase(copy);
  }
  if (contents.arrival.semaphore != kNoSemaphore) Signal(contents.arrival, now);
}

}  // namespace tpuvp
