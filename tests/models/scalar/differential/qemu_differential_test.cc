// Random instruction streams give the same registers, flags, traps and memory here and on QEMU.
// --gtest_random_seed=N runs other streams.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cstring>

#include "firmware/elf/elf_reader.h"
#include "models/arch/chip/chip_loader.h"
#include "models/arch/chip/topology.h"
#include "models/arch/isa/instruction_text.h"
#include "platform/system/system.h"
#include "support/external_tool.h"
#include "tests/harness/files.h"
#include "tests/models/scalar/differential/random_stream.h"

namespace tpuvp {
namespace {

constexpr int kInstructions = 8000;
constexpr uint32_t kStreams = 3;

std::string PrintedHere(const std::string& elf) {
  const ProgramImage program = ReadElf(ContentsOf(elf), elf);
  const ChipConfig chip = LoadChip("v5e", {});
  std::string printed;
  SystemOptions options;
  options.max_cycles = 10'000'000;
  options.console = [&](const ConsoleWrite& write) { printed += write.text; };
  System system(chip, Topology({1, 1}, chip.ici), program, options);
  system.Run();
  EXPECT_EQ(system.outcome().failure_message, "");
  return printed;
}

ToolResult RunQemu(const std::string& elf) {
  return RunTool({"timeout", "60", "qemu-system-riscv64", "-machine", "virt", "-bios", "none",
                  "-display", "none", "-nodefaults", "-cpu",
                  "rv64,zba=false,zbb=false,zbc=false,zbs=false,h=false", "-semihosting", "-kernel",
                  elf});
}

std::string RecordText(const std::string& printed, size_t index) {
  RandomStream::Record record;
  std::memcpy(&record, &printed[index * sizeof record], sizeof record);
  return fmt::format("{:x} {:x} {:x} give x {:x}, f {:x}, fcsr {:x}, mcause {}, mtval {:x}",
                     record.sources[0], record.sources[1], record.sources[2], record.integer_result,
                     record.float_result, record.fcsr, record.mcause, record.mtval);
}

class QemuDifferential : public testing::TestWithParam<uint32_t> {};
INSTANTIATE_TEST_SUITE_P(Seeds, QemuDifferential, testing::Range(0U, kStreams));

TEST_P(QemuDifferential, RandomInstructionsAgree) {
  const RandomStream stream(GTEST_FLAG_GET(random_seed) * kStreams + GetParam(), kInstructions);
  const ScratchFolder folder;
  const std::string elf = folder.path() / "stream.elf";
  const ToolResult gcc =
      RunTool({"riscv64-unknown-elf-gcc", "-nostdlib", "-Wl,-n,-Ttext=0x80000000",
               folder.Write("stream.s", stream.source), "-o", elf});
  ASSERT_EQ(gcc.status, 0) << gcc.err;
  const ToolResult qemu = RunQemu(elf);
  ASSERT_EQ(qemu.status, 0) << qemu.err;
  const std::string ours = PrintedHere(elf);

  const size_t record_bytes = kInstructions * sizeof(RandomStream::Record);
  ASSERT_EQ(qemu.out.size(), record_bytes + RandomStream::kMemoryBytes);
  ASSERT_EQ(ours.size(), qemu.out.size());
  for (size_t index = 0; index < stream.words.size(); ++index) {
    const uint32_t word = stream.words[index];
    ASSERT_EQ(RecordText(ours, index), RecordText(qemu.out, index))
        << fmt::format("instruction {}: {:08x} {}", index, word, ScalarInstructionText(word, 0));
  }
  EXPECT_EQ(ours.substr(record_bytes), qemu.out.substr(record_bytes));
}

}  // namespace
}  // namespace tpuvp
