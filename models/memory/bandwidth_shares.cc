#include "models/memory/bandwidth_shares.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace tpuvp {
namespace {

// Keeps a rounding error, as in three thirds, from costing a whole cycle.
constexpr double kSlack = 1e-6;

}  // namespace

void PortDemands::Add(PortId port, double cycles) {
  if (cycles == 0) return;
  for (int i = 0; i < size_; ++i) {
    if (demands_[i].port == port) {
      demands_[i].cycles += cycles;
      return;
    }
  }
  demands_.at(size_++) = {port, cycles};
}

PortDemands PortDemands::Scaled(double factor) const {
  PortDemands scaled = *this;
  for (Demand& demand : scaled.demands_) demand.cycles *= factor;
  return scaled;
}

double PortDemands::SoloCycles() const {
  double cycles = 0;
  for (const Demand& demand : *this) cycles = std::max(cycles, demand.cycles);
  return cycles;
}

void BandwidthShares::Add(uint64_t cycle, uint64_t rank, const PortDemands& demands) {
  AdvanceTo(cycle);
  const double solo_cycles = std::max(1.0, demands.SoloCycles());
  const auto place = std::find_if(transfers_.begin(), transfers_.end(),
                                  [&](const Transfer& other) { return other.rank > rank; });
  transfers_.insert(place, {rank, demands.Scaled(1 / solo_cycles), solo_cycles});
}

void BandwidthShares::RemoveEnded(uint64_t cycle, std::vector<uint64_t>& ranks) {
  // Nothing is left to end in a cycle in which the set has already changed.
  if (empty() || cycle == cycle_ || cycle < NextEndCycle()) return;
  AdvanceTo(cycle);
  const auto ended = [&](const Transfer& transfer) { return transfer.end_cycle <= cycle; };
  for (const Transfer& transfer : transfers_) {
    if (ended(transfer)) ranks.push_back(transfer.rank);
  }
  transfers_.erase(std::remove_if(transfers_.begin(), transfers_.end(), ended), transfers_.end());
}

uint64_t BandwidthShares::NextEndCycle() {
  Plan();
  return next_end_cycle_;
}

double BandwidthShares::Load(PortId port) {
  Plan();
  double load = 0;
  for (const Transfer& transfer : transfers_) {
    for (const auto& demand : transfer.load) {
      if (demand.port == port) load += transfer.speed * demand.cycles;
    }
  }
  return load;
}

void BandwidthShares::AdvanceTo(uint64_t cycle) {
  if (cycle != cycle_) {
    Plan();
    const auto elapsed = static_cast<double>(cycle - cycle_);
    for (Transfer& transfer : transfers_) transfer.solo_cycles_left -= transfer.speed * elapsed;
    cycle_ = cycle;
  }
  planned_ = false;
}

void BandwidthShares::Plan() {
  if (planned_) return;
  planned_ = true;
  if (transfers_.size() == 1) {
    transfers_.front().speed = 1;
  } else {
    ShareOut();
  }
  next_end_cycle_ = std::numeric_limits<uint64_t>::max();
  for (Transfer& transfer : transfers_) {
    const double cycles = std::ceil(transfer.solo_cycles_left / transfer.speed - kSlack);
    transfer.end_cycle = cycle_ + static_cast<uint64_t>(std::max(1.0, cycles));
    next_end_cycle_ = std::min(next_end_cycle_, transfer.end_cycle);
  }
}

// Each round finds the port that fills first, and fixes the speed of the transfers that use it.
void BandwidthShares::ShareOut() {
  std::array<double, kMaxPorts> taken{};
  for (Transfer& transfer : transfers_) transfer.speed = 0;
  for (size_t rising = transfers_.size(); rising > 0;) {
    std::array<double, kMaxPorts> wanted{};
    for (const Transfer& transfer : transfers_) {
      if (transfer.speed != 0) continue;
      for (const auto& demand : transfer.load) wanted[demand.port] += demand.cycles;
    }

    double speed = 1;
    int full_port = -1;
    for (int port = 0; port < kMaxPorts; ++port) {
      if (wanted[port] == 0 || wanted[port] * speed <= 1 - taken[port]) continue;
      speed = std::max(kSlack, (1 - taken[port]) / wanted[port]);
      full_port = port;
    }

    const auto is_full = [&](const PortDemands::Demand& demand) {
      return demand.port == full_port;
    };
    for (Transfer& transfer : transfers_) {
      if (transfer.speed != 0) continue;
      if (full_port >= 0 && std::none_of(transfer.load.begin(), transfer.load.end(), is_full)) {
        continue;
      }
      transfer.speed = speed;
      for (const auto& demand : transfer.load) taken[demand.port] += speed * demand.cycles;
      --rising;
    }
  }
}

}  // namespace tpuvp
