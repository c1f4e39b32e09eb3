#include <fmt/core.h>

#include "models/arch/timing/matmul_timing.h"
#include "platform/analysis/report/reported_chip.h"
#include "platform/cli/shared_options.h"
#include "support/input_error.h"

namespace tpuvp {
namespace {

std::string PeakText(const ChipConfig& chip, ArrayFormat format) {
  if (!chip.mxu.Has(format)) return "-";
  const double macs_a_cycle = PeakMacsPerCycle(chip.mxu, format) * chip.core.count * chip.mxu.count;
  return fmt::format("{:.0f}", 2e-6 * macs_a_cycle * chip.core.clock_mhz);
}

void ListChips() {
  constexpr std::string_view kRow =
      "{:<9}{:>5}{:>6}{:>13}{:>14}{:>6}{:>6}{:>6}{:>10}{:>9}{:>10}{:>11}  {}\n";
  fmt::print(kRow, "chip", "cores", "MHz", "MXUs a core", "Tops/s: bf16", "fp8", "int8", "int4",
             "VMEM MiB", "HBM GiB", "HBM GB/s", "link GB/s", "description");
  for (const std::string& name : ShippedChips()) {
    const ResolvedChip resolved = ResolveChip(name, {});
    const ChipConfig& chip = resolved.config;
    fmt::print(kRow, name, chip.core.count, chip.core.clock_mhz,
               fmt::format("{} x {}x{}", chip.mxu.count, chip.mxu.rows, chip.mxu.cols),
               PeakText(chip, ArrayFormat::kBf16), PeakText(chip, ArrayFormat::kFp8),
               PeakText(chip, ArrayFormat::kInt8), PeakText(chip, ArrayFormat::kInt4),
               chip.vmem.size_kib / 1024.0, chip.hbm.size_mib / 1024.0, chip.hbm.bandwidth_gb_s,
               chip.ici.axes > 0 ? fmt::format("{}", chip.ici.link_gb_s) : "-",
               resolved.description);
  }
}

int ShowChips(const CommandLine& line) {
  Scenario scenario;
  ApplySharedOptions(line, scenario);
  if (line.operand) {
    fmt::print("{}",
               ChipFileText(ResolveChipOrReport(*line.operand, scenario.settings, "tpuvp chips")));
  } else if (line.Has("set")) {
    throw InputError("--set", "needs the NAME of a chip");
  } else {
    ListChips();
  }
  return 0;
}

}  // namespace

Subcommand ChipsCommand() {
  return {"chips",
          "[NAME]",
          "List the shipped chips, or print one as a chip file with every key explained",
          R"(
  tpuvp chips
  tpuvp chips v5p --set mxu.count=8 > mine.toml
)",
          {kSetOption},
          ShowChips};
}

}  // namespace tpuvp
