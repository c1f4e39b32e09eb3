#include "models/kernel/energy.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/arch/chip/chip_config.h"
#include "models/arch/timing/mxu_design.h"

namespace tpuvp {
namespace {

constexpr size_t kMaxWindows = 1024;
// By MemorySpace.
constexpr EnergyPart kMemoryParts[] = {EnergyPart::kScalar, EnergyPart::kVmem, EnergyPart::kCmem,
                                       EnergyPart::kHbm};

}  // namespace

double Energy::total_picojoules() const {
  return std::accumulate(picojoules.begin(), picojoules.end(), 0.0);
}

EnergyPrices::EnergyPrices(const ChipConfig& chip) {
  const EnergyConfig& energy = chip.energy;
  const MxuCosts mxu = DesignOf(chip.mxu).Costs(chip.mxu, energy);
  product_pj = mxu.product_pj;
  for (double& price : product_pj) price *= energy.logic_scale;
  idle_cell_pj = energy.logic_scale * mxu.idle_product_pj;
  array_write_pj = energy.logic_scale * mxu.weight_write_pj;
  vector_op_pj = energy.logic_scale * energy.vector_op_pj;
  instruction_pj = energy.logic_scale * energy.scalar_instruction_pj;
  link_byte_pj = energy.link_byte_pj;

  const double scalar_mib = chip.scalar.memory_kib / 1024.0;
  const double vmem_mib = chip.vmem.size_kib / 1024.0;
  const auto sram_pj = [&](double mib) {
    return energy.logic_scale * energy.sram_byte_pj * std::pow(mib, energy.sram_size_exponent);
  };
  byte_pj = {sram_pj(scalar_mib), sram_pj(vmem_mib), sram_pj(chip.cmem.size_mib),
             energy.hbm_byte_pj};

  const double sram_mib = chip.core.count * (scalar_mib + vmem_mib) + chip.cmem.size_mib;
  static_w = energy.static_base_w + 1e-6 * mxu.static_uw * chip.core.count * chip.mxu.count +
             1e-3 * (energy.static_sram_mib_mw * sram_mib +
                     energy.static_hbm_gb_s_mw * chip.hbm.bandwidth_gb_s);
}

Energy EnergyPrices::Of(const Work& work) const {
  Energy energy;
  const uint64_t products =
      std::accumulate(work.products.begin(), work.products.end(), uint64_t{0});
  energy[EnergyPart::kMxu] =
      std::inner_product(product_pj.begin(), product_pj.end(), work.products.begin(), 0.0) +
      idle_cell_pj * (work.padded_macs - std::min(products, work.padded_macs)) +
      array_write_pj * work.array_written_bytes;
  energy[EnergyPart::kVector] = vector_op_pj * work.vector_ops;
  energy[EnergyPart::kLinks] = link_byte_pj * work.remote_bytes;
  for (size_t space = 0; space < byte_pj.size(); ++space) {
    energy[kMemoryParts[space]] =
        byte_pj[space] * (work.bytes_read[space] + work.bytes_written[space]);
  }
  return energy;
}

int PowerMeter::WindowBitsToReach(Cycle end) {
  const Cycle last = std::max<Cycle>(end, 1) - 1;
  return std::max(kFirstWindowBits, 64 - __builtin_clzll(last / kMaxWindows | 1));
}

void PowerMeter::WidenToReach(Cycle end) {
  while (window_bits_ < WindowBitsToReach(end)) Widen();
}

void PowerMeter::Widen() {
  std::vector<uint64_t> wider((windows_.size() + 1) / 2);
  for (size_t i = 0; i < windows_.size(); ++i) wider[i / 2] += windows_[i];
  windows_ = std::move(wider);
  ++window_bits_;
}

void PowerMeter::Add(const Work& work, Cycle start, Cycle end) {
  Spread(prices_.Of(work).total_picojoules(), skipped_cycles_ + start, skipped_cycles_ + end);
}

void PowerMeter::AddSkipped(Cycle now, Cycle cycles, double picojoules) {
  Spread(picojoules, skipped_cycles_ + now, skipped_cycles_ + now + cycles);
  skipped_cycles_ += cycles;
}

void PowerMeter::Spread(double picojoules, Cycle start, Cycle end) {
  if (end <= start) return;
  // Rounding by the windows of the cycle `end` keeps it the same whatever has run ahead.
  const int bits = WindowBitsToReach(end);
  WidenToReach(end);
  windows_.resize(std::max<size_t>(windows_.size(), ((end - 1) >> window_bits_) + 1));
  const double per_cycle = picojoules / (end - start);
  while (start < end) {
    const Cycle until = std::min<Cycle>(end, ((start >> bits) + 1) << bits);
    windows_[start >> window_bits_] += static_cast<uint64_t>(per_cycle * (until - start));
    start = until;
  }
}

PowerMeter& PowerMeter::operator+=(PowerMeter other) {
  while (window_bits_ < other.window_bits_) Widen();
  while (other.window_bits_ < window_bits_) other.Widen();
  windows_.resize(std::max(windows_.size(), other.windows_.size()));
  for (size_t i = 0; i < other.windows_.size(); ++i) windows_[i] += other.windows_[i];
  return *this;
}

PowerMeter& PowerMeter::operator*=(uint64_t factor) {
  for (uint64_t& window : windows_) window *= factor;
  return *this;
}

}  // namespace tpuvp
