#include "platform/system/ranks/split_pod.h"

#include <algorithm>

#include "platform/system/ranks/pod_part.h"
#include "platform/system/wire.h"
#include "traces/probe_sink.h"

namespace tpuvp {
namespace {

constexpr uint64_t kMostBytesAMessage = 16 << 20;

void Merge(const PodState& state, PodState& all) {
  all.now = std::max(all.now, state.now);
  all.next = std::min(all.next, state.next);
  all.cycle_is_over = all.cycle_is_over && state.cycle_is_over;
  if (!all.first_running) all.first_running = state.first_running;
  all.last_exit = std::max(all.last_exit, state.last_exit);
}

class SplitPod final : public Pod {
 public:
  SplitPod(const Ranks& ranks, int rank_count, const PodSetup& setup);

  bool Access(int chip, int core, uint64_t address, uint8_t* data, uint64_t bytes,
              bool is_write) override;
  void RingDoorbell(const HostSignal& doorbell) override;
  void Transfer(const HostTransfer& transfer) override;
  PodOutput Advance(Cycle last_cycle, bool heeds_host) override;
  Cycle now() const override { return state_.now; }
  PodState State() override { return state_; }
  Waits FindWaits() override { return Gather(own_->pod().FindWaits(), {kWaits}); }
  Outcome OutcomeAt(Cycle end) override {
    return Gather(own_->pod().OutcomeAt(end), {kOutcome, Pack(end)});
  }
  Core& CoreAt(int chip, int core) override { return own_->pod().CoreAt(chip, core); }

 private:
  void TellOthers(const Ranks::Message& order) const;
  std::string AnswerOf(int rank);
  std::string Ask(int rank, const Ranks::Message& order);
  bool Declare(int rank, SignalDeclaration declared);
  PodOutput EndStep(StepReport own);
  // Passes an order of the host's to the rank that has its chip.
  template <typename Order>
  void Tell(Tag tag, void (Pod::*take)(const Order&), const Order& order);

  template <typename Part>
  Part Gather(Part own, const Ranks::Message& order) {
    TellOthers(order);
    for (int rank = 1; rank < partition_.ranks; ++rank) own.Append(Unpack<Part>(AnswerOf(rank)));
    return own;
  }

  const Ranks& ranks_;
  const Partition partition_;
  FailureLog& failures_;
  ProbeSink* waveform_;
  std::optional<CallPlayer> player_;
  // By rank, as it counts them.
  std::vector<std::vector<WaveSignal*>> signals_;
  std::optional<PodPart> own_;
  PodState state_;
};

SplitPod::SplitPod(const Ranks& ranks, int rank_count, const PodSetup& setup)
    : ranks_(ranks),
      partition_{setup.run.chip_count, rank_count},
      failures_(setup.run.failures),
      waveform_(setup.trace.sink()),
      signals_(rank_count) {
  std::optional<ObserverWishes> wishes;
  if (setup.watcher != nullptr) {
    wishes = WishesOf(*setup.watcher, setup.run.chip_count * setup.run.cores_per_chip);
    player_.emplace(*setup.watcher, failures_);
  }
  TellOthers({kLaunch, Pack(Launch{rank_count, setup.chip, setup.topology.shape(), setup.program,
                                   setup.settings, wishes, waveform_ != nullptr})});
  own_.emplace(ranks, partition_, setup, MakeCallRecorder(setup.run.clock, wishes));
  EndStep(own_->Report());
}

void SplitPod::TellOthers(const Ranks::Message& order) const {
  for (int rank = 1; rank < partition_.ranks; ++rank) ranks_.Send(rank, order);
}

std::string SplitPod::AnswerOf(int rank) {
  Ranks::Message message = ranks_.Receive(rank);
  for (; message.tag == kIsTraced; message = ranks_.Receive(rank)) {
    ranks_.Send(rank, {kAnswer, Pack(Declare(rank, Unpack<SignalDeclaration>(message.bytes)))});
  }
  return std::move(message.bytes);
}

std::string SplitPod::Ask(int rank, const Ranks::Message& order) {
  ranks_.Send(rank, order);
  return AnswerOf(rank);
}

bool SplitPod::Declare(int rank, SignalDeclaration declared) {
  WaveSignal* signal = waveform_->Declare({waveform_, std::move(declared.path), declared.kind,
                                           declared.bits, std::move(declared.states)});
  if (signal != nullptr) signals_[rank].push_back(signal);
  return signal != nullptr;
}

bool SplitPod::Access(int chip, int core, uint64_t address, uint8_t* data, uint64_t bytes,
                      bool is_write) {
  const int rank = partition_.RankOf(chip);
  if (rank == 0) return own_->pod().Access(chip, core, address, data, bytes, is_write);
  for (uint64_t done = 0; done < bytes; done += kMostBytesAMessage) {
    RemoteAccess part{chip, core, address + done, std::min(bytes - done, kMostBytesAMessage),
                      is_write};
    if (is_write) part.written.assign(data + done, data + done + part.bytes);
    const auto read = Unpack<std::optional<std::vector<uint8_t>>>(Ask(rank, {kAccess, Pack(part)}));
    if (!read) return false;
    std::copy(read->begin(), read->end(), data + done);
  }
  return true;
}

void SplitPod::RingDoorbell(const HostSignal& doorbell) {
  Tell(kDoorbell, &Pod::RingDoorbell, doorbell);
}

void SplitPod::Transfer(const HostTransfer& transfer) { Tell(kTransfer, &Pod::Transfer, transfer); }

template <typename Order>
void SplitPod::Tell(Tag tag, void (Pod::*take)(const Order&), const Order& order) {
  const int rank = partition_.RankOf(order.chip);
  if (rank == 0) (own_->pod().*take)(order);
  const Cycle next =
      rank == 0 ? own_->pod().State().next : Unpack<Cycle>(Ask(rank, {tag, Pack(order)}));
  state_.next = std::min(state_.next, next);
}

PodOutput SplitPod::Advance(Cycle last_cycle, bool heeds_host) {
  // A host that answers signals could reach any chip in the next cycle.
  const Cycle step_cycles = heeds_host ? 1 : own_->pod().hop_cycles();
  const Cycle step_end = state_.next - state_.next % step_cycles + step_cycles - 1;
  const Cycle last = std::max(state_.next, std::min(step_end, last_cycle));
  TellOthers({kStep, Pack(last)});
  return EndStep(own_->Step(last));
}

PodOutput SplitPod::EndStep(StepReport own) {
  PodState all = own.state;
  std::vector<std::string> recordings = {std::move(own.observer_calls)};
  for (int rank = 1; rank < partition_.ranks; ++rank) {
    auto report = Unpack<StepReport>(AnswerOf(rank));
    Merge(report.state, all);
    if (report.failure) failures_.Report(*report.failure);
    own.output.Append(report.output);
    recordings.push_back(std::move(report.observer_calls));
    for (SignalChange& change : report.signal_changes) {
      waveform_->Push({change.cycle, signals_[rank][change.signal], change.value, change.is_delta,
                       std::move(change.text)});
    }
  }
  if (player_) player_->Play(recordings);
  // Ranks learn of each other's failures only now, so some have run on.
  if (const std::optional<Failure>& failure = failures_.first()) {
    all.now = std::min(all.now, failure->cycle);
    all.last_exit = std::min(all.last_exit, failure->cycle);
  }
  state_ = all;
  return std::move(own.output);
}

}  // namespace

std::unique_ptr<Pod> MakeSplitPod(const Ranks& ranks, int rank_count, const PodSetup& setup) {
  if (rank_count == 1) return std::make_unique<LocalPod>(setup, 0, setup.run.chip_count);
  return std::make_unique<SplitPod>(ranks, rank_count, setup);
}

}  // namespace tpuvp
