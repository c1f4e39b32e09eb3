#pragma once

#include <cstdint>

#include "models/arch/chip/tables/hbm.h"
#include "models/memory/strided_bytes.h"

namespace tpuvp {

enum class MemoryAccess : uint8_t { kRead, kWrite };

template <typename Value>
struct ByAccess {
  Value read{};
  Value write{};

  Value& operator[](MemoryAccess access) { return access == MemoryAccess::kRead ? read : write; }
  const Value& operator[](MemoryAccess access) const {
    return access == MemoryAccess::kRead ? read : write;
  }
};

// What an access costs a memory that has nothing else to do.
class MemoryTiming {
 public:
  // Reads and writes have a port each, and any pattern runs at the port's width.
  static MemoryTiming Sram(int64_t read_bytes_per_cycle, int64_t write_bytes_per_cycle,
                           int64_t latency_cycles);
  // Reads and writes share the pins, move whole bursts and have to open rows.
  static MemoryTiming Dram(const HbmConfig& config, double clock_mhz);

  // How long the access holds its port. `bytes` is joined.
  double BusyCycles(MemoryAccess access, const StridedBytes& bytes) const;
  // The same for rows that lie anywhere, at the alignments of `bytes`: none finds its DRAM row
  // open.
  double ScatteredBusyCycles(MemoryAccess access, const StridedBytes& bytes) const;
  int64_t latency_cycles(MemoryAccess access) const { return latency_cycles_[access]; }
  bool is_dram() const { return channels_ != 0; }

 private:
  double RowsOpened(const StridedBytes& bytes) const;

  ByAccess<double> cycles_per_byte_;
  ByAccess<int64_t> latency_cycles_;
  int64_t channels_ = 0;
  int64_t burst_bytes_ = 0;
  int64_t dram_row_bytes_ = 0;
  double cycles_per_row_miss_ = 0;  // With every channel opening rows.
};

}  // namespace tpuvp
