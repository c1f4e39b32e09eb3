#include "models/kernel/energy.h"

#include <gtest/gtest.h>

#include <numeric>

#include "models/arch/chip/chip_loader.h"

namespace tpuvp {
namespace {

TEST(EnergyPrices, ChargeEachEventToItsUnit) {
  const EnergyPrices prices(LoadChip(
      "v4", {"energy.logic_scale=2", "energy.bf16_mac_pj=1", "energy.int8_mac_pj=0.25",
             "energy.idle_cell_pj=0.125", "energy.vector_op_pj=3", "energy.sram_byte_pj=1",
             "energy.sram_size_exponent=0.5", "energy.hbm_byte_pj=30", "energy.link_byte_pj=20"}));
  Work work;
  work.products[IndexOf(ArrayFormat::kBf16)] = 100;
  work.products[IndexOf(ArrayFormat::kInt8)] = 40;
  work.padded_macs = 220;
  work.vector_ops = 10;
  work.remote_bytes = 5;
  work.AddRead(MemorySpace::kVmem, 7);
  work.AddWrite(MemorySpace::kHbm, 2);
  Energy energy = prices.Of(work);
  EXPECT_DOUBLE_EQ(energy[EnergyPart::kMxu], 2 * (100 + 10 + 80 * 0.125));
  EXPECT_DOUBLE_EQ(energy[EnergyPart::kVector], 60);
  EXPECT_DOUBLE_EQ(energy[EnergyPart::kVmem], 2 * 4 * 7);  // 16 MiB costs 4 times what 1 MiB does.
  EXPECT_DOUBLE_EQ(energy[EnergyPart::kHbm], 60);
  EXPECT_DOUBLE_EQ(energy[EnergyPart::kLinks], 100);
}

TEST(EnergyPrices, StaticPowerIsV4sAtIdleAndGrowsWithTheArrays) {
  const double idle_w = EnergyPrices(LoadChip("v4", {})).static_w;
  EXPECT_NEAR(idle_w, 91, 1);
  // Eight more arrays of 16,384 cells at 120 uW.
  EXPECT_NEAR(EnergyPrices(LoadChip("v4", {"mxu.rows=256"})).static_w - idle_w, 15.73, 0.01);
}

TEST(PowerMeter, SpreadsACommandOverItsWindowsAndKeepsTheSumAsTheyWiden) {
  EnergyPrices prices;
  prices.vector_op_pj = 1;
  PowerMeter meter(prices);
  Work work;
  work.vector_ops = 4096;
  meter.Add(work, 512, 2560);
  EXPECT_EQ(meter.window_picojoules(), (std::vector<uint64_t>{1024, 2048, 1024}));

  const Cycle late = Cycle{1} << 40;
  meter.Add(work, late - 1, late);
  const std::vector<uint64_t>& windows = meter.window_picojoules();
  EXPECT_EQ(meter.window_cycles(), late / 1024);
  EXPECT_EQ(windows.front(), 4096U);
  EXPECT_EQ(std::accumulate(windows.begin(), windows.end(), uint64_t{0}), 8192U);
}

}  // namespace
}  // namespace tpuvp
