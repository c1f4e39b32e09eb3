#include "tests/fuzz/chip/random_firmware.h"

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <map>

#include "models/arch/chip/chip_loader.h"
#include "models/arch/chip/topology.h"
#include "platform/analysis/checks/checker.h"
#include "tests/platform/system/rig/rig.h"

namespace tpuvp {
namespace {

constexpr Cycle kMaxCycles = 200'000;
// Far beyond what any of these runs needs, sanitizers included.
constexpr unsigned kHangSeconds = 120;
constexpr int64_t kBlowUpKib = 1 << 20;

uint32_t NumberInEnvironment(const char* name, uint32_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoul(text) : otherwise;
}

int64_t PeakMemoryKib() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

// How a run on two chips ends: its first word is "success", "fault" or "failure". Throws if the
// host crashes, hangs or blows up.
std::string Ending(const ProgramImage& program, const ChipConfig& chip, SystemOptions options) {
  return InChildProcess([&]() -> std::string {
    alarm(kHangSeconds);
    const int64_t kib_before = PeakMemoryKib();
    options.max_cycles = kMaxCycles;
    System system(chip, Topology({2, 1}, chip.ici), program, options);
    system.Run();
    const Outcome outcome = system.outcome();
    if (PeakMemoryKib() - kib_before > kBlowUpKib) throw std::runtime_error("it took over 1 GiB");
    if (!outcome.failure) return fmt::format("success in {} cycles", outcome.cycles);
    return (outcome.failure->kind == FailureKind::kFault ? "fault " : "failure ") +
           outcome.failure_message;
  });
}

void RunSeeds(std::string (*firmware)(uint32_t seed), uint32_t default_count) {
  const uint32_t first = NumberInEnvironment("TPUVP_FIRST_SEED", 0);
  const uint32_t count = NumberInEnvironment("TPUVP_SEEDS", default_count);
  // Two cores and CMEM; and every number format.
  const ChipConfig chips[] = {LoadChip("v4"), LoadChip("v4"), LoadChip("v6e")};
  std::map<std::string, uint32_t> endings;
  for (uint32_t seed = first; seed < first + count; ++seed) {
    SCOPED_TRACE(fmt::format("TPUVP_FIRST_SEED={} TPUVP_SEEDS=1", seed));
    const ProgramImage program = AssembleTest(firmware(seed));
    const ChipConfig& chip = chips[seed % std::size(chips)];
    SystemOptions timing_only;
    timing_only.timing_only = true;
    SystemOptions checked;
    checked.make_checker = MakeChecker;
    checked.check_finite = true;
    EXPECT_NO_THROW({
      const std::string ending = Ending(program, chip, {});
      ++endings[ending.substr(0, ending.find(' '))];
      Ending(program, chip, timing_only);
      Ending(program, chip, checked);
    });
  }
  for (const auto& [ending, runs] : endings) std::cout << ending << ": " << runs << "\n";
  if (count < default_count) return;
  // Otherwise the firmware is too wrong, or too right, to try much.
  EXPECT_GT(endings["success"], count / 50);
  EXPECT_GT(endings["fault"], count / 10);
}

TEST(RandomFirmware, AnyInstructionWordsEndInSuccessOrAReport) {
  RunSeeds(RandomInstructions, 100);
}

TEST(RandomFirmware, AnyCommandOperandsEndInSuccessOrAReport) { RunSeeds(RandomCommands, 200); }

}  // namespace
}  // namespace tpuvp
