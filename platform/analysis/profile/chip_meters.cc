#include "platform/analysis/profile/chip_meters.h"

#include <algorithm>

namespace tpuvp {
namespace {

constexpr Cycle kMaxWindows = 4096;
constexpr uint64_t kPageBytes = 4096;

}  // namespace

void WindowedSum::Cover(Cycle end) {
  for (; end > window_cycles_ * kMaxWindows; window_cycles_ *= 2) {
    std::vector<double> wider((windows_.size() + 1) / 2);
    for (size_t i = 0; i < windows_.size(); ++i) wider[i / 2] += windows_[i];
    windows_ = std::move(wider);
  }
  if (end > windows_.size() * window_cycles_) windows_.resize((end - 1) / window_cycles_ + 1);
}

void WindowedSum::Add(double amount, Cycle start, Cycle end) {
  if (amount == 0 || end <= start) return;
  Cover(end);
  const double per_cycle = amount / (end - start);
  for (size_t window = start / window_cycles_; start < end; ++window) {
    const Cycle until = std::min(end, (window + 1) * window_cycles_);
    windows_[window] += per_cycle * (until - start);
    start = until;
  }
}

void WindowedSum::Limit(double per_cycle, Cycle end) {
  Cover(end);
  double excess = 0;
  for (size_t window = windows_.size(); window-- > 0;) {
    const Cycle start = std::min(window * window_cycles_, end);
    const double amount = windows_[window] + excess;
    windows_[window] = std::min(amount, per_cycle * std::min(window_cycles_, end - start));
    excess = amount - windows_[window];
  }
}

ChipMeters::ChipMeters(const ChipConfig& chip, const std::vector<int>& chips)
    : chip_(chip), prices_(chip) {
  for (const int index : chips) meters_[index].used_until.resize(chip.core.count);
}

ChipMeters::Meters* ChipMeters::MetersOf(Peer core) {
  const auto meters = meters_.find((core - 1) / chip_.core.count);
  return meters == meters_.end() ? nullptr : &meters->second;
}

void ChipMeters::OnEnd(const Entry& entry, Cycle cycle) {
  if (!entry.is_command()) return;
  const Command& command = entry.command();
  if (Meters* meters = MetersOf(entry.id.core)) {
    UseHbm(command, *meters);
    meters->picojoules.Add(prices_.Of(command.work).total_picojoules(), command.start_cycle, cycle);
  } else if (command.work.remote_bytes == 0) {
    return;
  }
  footprints_.clear();
  AppendFootprints(command,
                   {static_cast<int>(chip_.vector.lanes), static_cast<int>(chip_.vector.sublanes)},
                   footprints_);
  for (const Footprint& footprint : footprints_) UseVmem(command, footprint);
}

// A copy moves its bytes only once its queue's copy before it has.
void ChipMeters::UseHbm(const Command& command, Meters& meters) {
  const auto hbm = static_cast<size_t>(MemorySpace::kHbm);
  const uint64_t bytes = command.work.bytes_read[hbm] + command.work.bytes_written[hbm];
  if (bytes == 0) return;
  Cycle& last_end = meters.hbm_end_cycles[{command.id.core, command.id.queue}];
  const Cycle from = std::clamp(last_end, command.start_cycle, command.end_cycle - 1);
  last_end = command.end_cycle;
  meters.hbm_bytes.Add(bytes, from, command.end_cycle);
}

// A page is in use from the start of the command that writes it to the end of the last that reads
// what it wrote.
void ChipMeters::UseVmem(const Command& command, const Footprint& footprint) {
  const Peer core = footprint.peer == kThisCore ? command.id.core : footprint.peer;
  Meters* meters = MetersOf(core);
  if (meters == nullptr || SpaceOf(footprint.bytes.address) != MemorySpace::kVmem) return;
  const uint64_t end_byte =
      std::min<uint64_t>(footprint.bytes.end() - kVmemBase, chip_.vmem.size_kib * 1024);
  const size_t end_page = (end_byte + kPageBytes - 1) / kPageBytes;
  std::vector<Cycle>& pages = meters->used_until[(core - 1) % chip_.core.count];
  if (pages.size() < end_page) pages.resize(end_page);

  for (size_t page = (footprint.bytes.address - kVmemBase) / kPageBytes; page < end_page;) {
    const Cycle until = pages[page];
    const size_t first = page;
    for (; page < end_page && pages[page] == until; ++page) pages[page] = command.end_cycle;
    const bool is_new = footprint.is_write || until == 0;
    const Cycle from = is_new ? std::max(until, command.start_cycle) : until;
    meters->vmem_byte_cycles.Add(1.0 * (page - first) * kPageBytes * (command.end_cycle - from),
                                 from, command.end_cycle);
  }
}

void ChipMeters::OnLinkBusy(int chip, int /*direction*/, uint32_t bytes, Cycle start, Cycle end) {
  const auto meters = meters_.find(chip);
  if (meters != meters_.end())
    meters->second.link_bytes.Add(bytes, start, std::max(end, start + 1));
}

std::vector<Series> ChipMeters::Finish(Cycle end) {
  std::vector<Series> all;
  const auto add = [&](Series series, WindowedSum& sum, double scale, double base) {
    if (end == 0 || (sum.windows().empty() && base == 0)) return;
    sum.Cover(end);
    series.window_cycles = sum.window_cycles();
    for (Cycle start = 0; start < end; start += series.window_cycles) {
      const double amount = sum.windows()[series.values.size()];
      series.values.push_back(base + scale * amount / std::min(series.window_cycles, end - start));
    }
    all.push_back(std::move(series));
  };
  const double ghz = chip_.core.clock_mhz / 1e3;
  for (auto& [chip, meters] : meters_) {
    // Copies that share HBM do not move at an even rate, and none can have been late.
    if (!meters.hbm_bytes.windows().empty()) {
      meters.hbm_bytes.Limit(chip_.hbm.bandwidth_gb_s / ghz, end);
    }
    add({chip, "HBM", "GB/s"}, meters.hbm_bytes, ghz, 0);
    add({chip, "links out", "GB/s"}, meters.link_bytes, ghz, 0);
    add({chip, "VMEM in use", "MiB"}, meters.vmem_byte_cycles, 1.0 / (1 << 20), 0);
    add({chip, "power", "W"}, meters.picojoules, ghz / 1e3, prices_.static_w);
  }
  return all;
}

}  // namespace tpuvp
