#include "platform/system/ranks/pod_part.h"

#include <algorithm>
#include <utility>

#include "platform/system/wire.h"

namespace tpuvp {
namespace {

PodSetup WatchedBy(Observer* watcher, PodSetup setup) {
  setup.watcher = watcher;
  return setup;
}

}  // namespace

PodPart::PodPart(const Ranks& ranks, Partition partition, PodSetup setup,
                 std::unique_ptr<CallRecorder> recorder)
    : ranks_(ranks),
      partition_(partition),
      failures_(setup.run.failures),
      recorder_(std::move(recorder)),
      pod_(WatchedBy(recorder_.get(), setup), partition.FirstChipOf(ranks.own()),
           partition.FirstChipOf(ranks.own() + 1) - partition.FirstChipOf(ranks.own())) {
  for (const std::unique_ptr<Cut>& cut : pod_.cuts()) {
    cuts_[{cut->place().chip, cut->far_chip()}] = cut.get();
    outgoing_.try_emplace(partition.RankOf(cut->far_chip()));
  }
}

void PodPart::SwapTraffic() {
  std::map<int, std::string> bytes_by_rank;
  for (auto& [rank, traffic] : outgoing_) bytes_by_rank[rank] = Pack(std::exchange(traffic, {}));
  first_arrival_ = kNever;
  ranks_.Swap(bytes_by_rank);
  for (const auto& [rank, bytes] : bytes_by_rank) {
    for (CutTraffic& traffic : Unpack<std::vector<CutTraffic>>(bytes)) {
      Cut& cut = *cuts_.at({traffic.to_chip, traffic.from_chip});
      cut.Deliver(std::move(traffic));
    }
  }
}

StepReport PodPart::Step(Cycle last_cycle) {
  SwapTraffic();
  PodOutput output;
  while (true) {
    if (failures_.first()) last_cycle = std::min(last_cycle, failures_.first()->cycle);
    const PodState state = pod_.State();
    if (state.cycle_is_over && state.next > last_cycle) break;
    output.Append(pod_.Advance(last_cycle, /*heeds_host=*/false));
  }
  for (const std::unique_ptr<Cut>& cut : pod_.cuts()) {
    CutTraffic traffic = cut->TakeOutgoing();
    if (traffic.first_cycle() == kNever) continue;
    first_arrival_ = std::min(first_arrival_, traffic.first_cycle());
    outgoing_[partition_.RankOf(traffic.to_chip)].push_back(std::move(traffic));
  }
  return Report(std::move(output));
}

StepReport PodPart::Report(PodOutput output) {
  StepReport report{pod_.State(), failures_.first(), std::move(output),
                    recorder_ ? recorder_->TakeCalls() : ""};
  report.state.next = std::min(report.state.next, first_arrival_);
  return report;
}

}  // namespace tpuvp
