#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "models/kernel/counters.h"

namespace tpuvp {

struct ChipConfig;

enum class EnergyPart : uint8_t { kMxu, kVector, kScalar, kVmem, kCmem, kHbm, kLinks, kStatic };
inline constexpr std::string_view kEnergyPartNames[] = {"mxu",  "vector", "scalar", "vmem",
                                                        "cmem", "hbm",    "links",  "static"};

struct Energy {
  std::array<double, std::size(kEnergyPartNames)> picojoules{};

  double& operator[](EnergyPart part) { return picojoules[static_cast<size_t>(part)]; }
  double total_picojoules() const;
};

// What each counted event costs on a chip of these sizes.
struct EnergyPrices {
  EnergyPrices() = default;
  explicit EnergyPrices(const ChipConfig& chip);

  // Bytes sent to another chip are priced for their first link.
  Energy Of(const Work& work) const;

  std::array<double, kArrayFormats> product_pj{};  // By ArrayFormat.
  double idle_cell_pj = 0;
  double array_write_pj = 0;
  double vector_op_pj = 0;
  double instruction_pj = 0;
  double link_byte_pj = 0;
  std::array<double, std::size(kMemoryWindows)> byte_pj{};  // By MemorySpace.
  double static_w = 0;
};

// The energy of commands over time, each spread evenly over its cycles. Windows double in length
// as the run grows, so memory stays flat. Sums are whole numbers, so their order cannot matter.
class PowerMeter {
 public:
  PowerMeter() = default;
  explicit PowerMeter(const EnergyPrices& prices) : prices_(prices) {}

  // Call it in the cycle `end`.
  void Add(const Work& work, Cycle start, Cycle end);
  // Time that is not simulated passes in the cycle `now`, and all later commands come after it.
  void AddSkipped(Cycle now, Cycle cycles, double picojoules);
  // A run may go on long after its last command.
  void WidenToReach(Cycle end);
  PowerMeter& operator+=(PowerMeter other);
  PowerMeter& operator*=(uint64_t factor);

  const EnergyPrices& prices() const { return prices_; }
  Cycle window_cycles() const { return Cycle{1} << window_bits_; }
  const std::vector<uint64_t>& window_picojoules() const { return windows_; }

  template <typename Archive>
  void Serialize(Archive& archive) {
    archive(prices_, window_bits_, windows_);
  }

 private:
  static constexpr int kFirstWindowBits = 10;

  static int WindowBitsToReach(Cycle end);
  void Widen();
  void Spread(double picojoules, Cycle start, Cycle end);

  EnergyPrices prices_;
  int window_bits_ = kFirstWindowBits;
  std::vector<uint64_t> windows_;
  Cycle skipped_cycles_ = 0;
};

}  // namespace tpuvp
