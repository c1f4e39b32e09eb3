#include "platform/system/ranks/helper_rank.h"

#include <stdexcept>
#include <unordered_map>

#include "platform/system/ranks/pod_part.h"
#include "platform/system/wire.h"
#include "traces/probe_sink.h"

namespace tpuvp {
namespace {

// Collects changes for the first rank's waveform.
class ProbeRelay final : public ProbeSink {
 public:
  explicit ProbeRelay(const Ranks& ranks) : ranks_(ranks) {}

  WaveSignal* Declare(WaveSignal signal) override {
    const auto [place, is_new] = signals_.try_emplace(signal.path);
    if (is_new && IsTraced(signal)) {
      signal.code = traced_signals_++;
      place->second = std::make_unique<WaveSignal>(std::move(signal));
    }
    return place->second.get();
  }
  void Push(Change change) override {
    changes_.push_back(
        {change.cycle, change.signal->code, change.value, change.is_delta, std::move(change.text)});
  }
  std::vector<SignalChange> TakeChanges() { return std::exchange(changes_, {}); }

 private:
  bool IsTraced(const WaveSignal& signal) const {
    ranks_.Send(0, {kIsTraced,
                    Pack(SignalDeclaration{signal.path, signal.kind, signal.bits, signal.states})});
    return Unpack<bool>(ranks_.Receive(0).bytes);
  }

  const Ranks& ranks_;
  // By path. Null if it is not traced.
  std::unordered_map<std::string, std::unique_ptr<WaveSignal>> signals_;
  uint64_t traced_signals_ = 0;
  std::vector<SignalChange> changes_;
};

class HelperRank {
 public:
  HelperRank(const Ranks& ranks, Launch launch)
      : launch_(std::move(launch)),
        topology_(launch_.shape, launch_.chip.ici),
        run_(ContextFor(launch_.chip, topology_, launch_.settings)),
        probes_(ranks),
        part_(ranks, {topology_.chip_count(), launch_.ranks},
              {launch_.chip, topology_, launch_.program, launch_.settings, run_, nullptr,
               launch_.is_traced ? probes_.root() : TraceScope()},
              MakeCallRecorder(run_.clock, launch_.wishes)) {}

  std::string Answer(const Ranks::Message& order) {
    switch (order.tag) {
      case kLaunch:
        return WithSignalChanges(part_.Report());
      case kStep:
        return WithSignalChanges(part_.Step(Unpack<Cycle>(order.bytes)));
      case kAccess:
        return Pack(Access(Unpack<RemoteAccess>(order.bytes)));
      case kDoorbell:
        part_.pod().RingDoorbell(Unpack<HostSignal>(order.bytes));
        return Pack(part_.pod().State().next);
      case kTransfer:
        part_.pod().Transfer(Unpack<HostTransfer>(order.bytes));
        return Pack(part_.pod().State().next);
      case kWaits:
        return Pack(part_.pod().FindWaits());
      case kOutcome:
        return Pack(part_.pod().OutcomeAt(Unpack<Cycle>(order.bytes)));
      default:
        throw std::logic_error("an unknown order; do all ranks run the same tpuvp?");
    }
  }

 private:
  std::string WithSignalChanges(StepReport report) {
    report.signal_changes = probes_.TakeChanges();
    return Pack(report);
  }

  std::optional<std::vector<uint8_t>> Access(RemoteAccess access) {
    std::vector<uint8_t> read(access.is_write ? 0 : access.bytes);
    uint8_t* data = access.is_write ? access.written.data() : read.data();
    const bool exists = part_.pod().Access(access.chip, access.core, access.address, data,
                                           access.bytes, access.is_write);
    return exists ? std::optional(std::move(read)) : std::nullopt;
  }

  const Launch launch_;
  const Topology topology_;
  RunContext run_;
  ProbeRelay probes_;
  PodPart part_;
};

}  // namespace

void ServeFirstRank(const Ranks& ranks) {
  Ranks::Message order = ranks.Receive(0);
  if (order.tag == kLeave) return;
  HelperRank helper(ranks, Unpack<Launch>(order.bytes));
  for (; order.tag != kLeave; order = ranks.Receive(0)) {
    ranks.Send(0, {kAnswer, helper.Answer(order)});
  }
}

}  // namespace tpuvp
