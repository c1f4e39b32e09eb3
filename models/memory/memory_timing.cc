#include "models/memory/memory_timing.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>

namespace tpuvp {
namespace {

// How many aligned blocks a span of bytes touches, as a mean over the places that the axes from
// `first_axis` on move it to. Within a block, those places lie `step` apart.
double MeanBlocksTouched(const StridedBytes& bytes, int first_axis, int64_t start,
                         int64_t span_bytes, int64_t block_bytes) {
  int64_t step = block_bytes;
  for (int axis = first_axis; axis < bytes.rank; ++axis) {
    step = std::gcd(step, bytes.stride[axis] % block_bytes);
  }
  const int64_t steps_crossed = (start % step + span_bytes - 1) / step;
  return 1 + static_cast<double>(steps_crossed * step) / static_cast<double>(block_bytes);
}

}  // namespace

MemoryTiming MemoryTiming::Sram(int64_t read_bytes_per_cycle, int64_t write_bytes_per_cycle,
                                int64_t latency_cycles) {
  MemoryTiming timing;
  timing.cycles_per_byte_ = {1.0 / read_bytes_per_cycle, 1.0 / write_bytes_per_cycle};
  timing.latency_cycles_ = {latency_cycles, latency_cycles};
  return timing;
}

MemoryTiming MemoryTiming::Dram(const HbmConfig& config, double clock_mhz) {
  const double cycles_per_ns = clock_mhz / 1000;
  const double awake = 1 - config.refresh_ns / config.refresh_interval_ns;
  const double cycles_per_byte = cycles_per_ns / (config.bandwidth_gb_s * awake);

  MemoryTiming timing;
  timing.cycles_per_byte_ = {cycles_per_byte / config.read_efficiency,
                             cycles_per_byte / config.write_efficiency};
  timing.latency_cycles_ = {std::llround(config.read_latency_ns * cycles_per_ns),
                            std::llround(config.write_latency_ns * cycles_per_ns)};
  timing.channels_ = std::max(1LL, std::llround(config.bandwidth_gb_s / config.channel_gb_s));
  timing.burst_bytes_ = config.burst_bytes;
  timing.dram_row_bytes_ = config.row_bytes;
  timing.cycles_per_row_miss_ = config.row_miss_ns * cycles_per_ns / (timing.channels_ * awake);
  return timing;
}

double MemoryTiming::BusyCycles(MemoryAccess access, const StridedBytes& bytes) const {
  if (!is_dram() || bytes.bytes() == 0) return bytes.bytes() * cycles_per_byte_[access];
  const double bursts =
      bytes.rows() * MeanBlocksTouched(bytes, 0, bytes.offset, bytes.row_bytes, burst_bytes_);
  // One bank opens its row while others move data, so only the slower of the two shows.
  return std::max(bursts * burst_bytes_ * cycles_per_byte_[access],
                  RowsOpened(bytes) * cycles_per_row_miss_);
}

double MemoryTiming::ScatteredBusyCycles(MemoryAccess access, const StridedBytes& bytes) const {
  const double cycles = BusyCycles(access, bytes);
  if (!is_dram() || bytes.bytes() == 0) return cycles;
  const double opened =
      bytes.rows() * MeanBlocksTouched(bytes, 0, bytes.offset, bytes.row_bytes, dram_row_bytes_);
  return std::max(cycles, opened * cycles_per_row_miss_);
}

double MemoryTiming::RowsOpened(const StridedBytes& bytes) const {
  int64_t start = bytes.offset;
  int64_t span_bytes = bytes.row_bytes;
  double opened = MeanBlocksTouched(bytes, 0, start, span_bytes, dram_row_bytes_);
  for (int axis = 0; axis < bytes.rank; ++axis) {
    const int64_t reach = (bytes.count[axis] - 1) * bytes.stride[axis];
    start += std::min<int64_t>(reach, 0);
    span_bytes += std::abs(reach);
    // The next position finds the rows of this one still open only if each had a channel to itself.
    const bool rows_stay_open = opened <= channels_;
    opened *= bytes.count[axis];
    if (rows_stay_open) {
      opened =
          std::min(opened, MeanBlocksTouched(bytes, axis + 1, start, span_bytes, dram_row_bytes_));
    }
  }
  return opened;
}

}  // namespace tpuvp
