#include "models/memory/bandwidth_arbiter.h"

#include <cmath>
#include <utility>

#include "models/memory/memory_ports.h"

namespace tpuvp {

BandwidthArbiter::BandwidthArbiter(const sc_core::sc_module_name& name, const Place& place,
                                   TraceScope chip_scope)
    : Block(name, place) {
  if (!chip_scope) return;
  sockets_ = std::make_unique<MemorySockets>(chip_scope);
  constexpr int kPercentBits = 7;
  probes_.push_back(
      {MemoryPorts::kHbm, chip_scope.Child("hbm").Number("busy_percent", kPercentBits)});
  for (int core = 0; core < run().cores_per_chip; ++core) {
    const TraceScope vmem = chip_scope.Child("core", core).Child("vmem");
    probes_.push_back({MemoryPorts::PortOf(MemorySpace::kVmem, core, MemoryAccess::kRead),
                       vmem.Number("dma_read_percent", kPercentBits)});
    probes_.push_back({MemoryPorts::PortOf(MemorySpace::kVmem, core, MemoryAccess::kWrite),
                       vmem.Number("dma_write_percent", kPercentBits)});
  }
}

uint8_t BandwidthArbiter::Attach(Client& client) {
  client.bind(transfers_);
  return client_count_++;
}

Cycle BandwidthArbiter::Step(Cycle now) {
  ended_.clear();
  shares_.RemoveEnded(now, ended_);
  for (const uint64_t stream : ended_) Finish(streams_[stream], now);
  while (transfers_.inbox().HasDue(now)) Accept(transfers_.inbox().Pop(), now);
  for (const PortProbe& probe : probes_) {
    probe.busy_percent.Set(now, std::lround(100 * shares_.Load(probe.port)));
  }
  return shares_.empty() ? kNever : shares_.NextEndCycle();
}

void BandwidthArbiter::OnReset() {
  queued_ = {};
  streams_.clear();
  shares_ = {};
  if (sockets_) sockets_->Abandon(now());
}

void BandwidthArbiter::OnBeginJob(Cycle origin) {
  shares_.Renumber(origin);
  hbm_busy_cycles_ = 0;
  if (sockets_) sockets_->Restart();
}

void BandwidthArbiter::ListMemory(WorkingSet& set) const {
  Block::ListMemory(set);
  set.Add(*this);
  set.AddElements(streams_);
  set.AddElements(ended_);
  queued_.ListMemory(set);
  shares_.ListMemory(set);
}

void BandwidthArbiter::Accept(Transfer transfer, Cycle now) {
  if (streams_.size() <= transfer.stream) streams_.resize(transfer.stream + 1);
  Stream& stream = streams_[transfer.stream];
  if (transfer.traced) {
    for (const TracedAccess& access : *transfer.traced) access.socket->Issue(now);
  }
  if (stream.empty()) Begin(transfer, now);
  queued_.Push(stream, queued_.Add(std::move(transfer)));
}

void BandwidthArbiter::Begin(const Transfer& transfer, Cycle now) {
  shares_.Add(now, transfer.stream, transfer.demands);
  if (!transfer.traced) return;
  for (const auto& [socket, transaction] : *transfer.traced)
    socket->BeginTransfer(now, transaction);
}

void BandwidthArbiter::Finish(Stream& stream, Cycle now) {
  const auto index = queued_.Pop(stream);
  const Transfer& transfer = queued_[index];
  for (const auto& demand : transfer.demands) {
    if (demand.port == MemoryPorts::kHbm) hbm_busy_cycles_ += demand.cycles;
  }
  transfers_.Send({transfer.token, transfer.stream}, now + transfer.latency_cycles,
                  transfer.client);
  if (transfer.traced) {
    for (const TracedAccess& access : *transfer.traced) {
      access.socket->EndTransfer(now);
      access.socket->Complete(now + transfer.latency_cycles);
    }
  }
  queued_.Remove(index);
  if (!stream.empty()) Begin(queued_[stream.front], now);
}

}  // namespace tpuvp
