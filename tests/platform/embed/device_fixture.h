#pragma once

#include "models/arch/isa/memory_map.h"
#include "tests/harness/files.h"
#include "tests/harness/process.h"
#include "tests/platform/embed/board.h"

namespace tpuvp {

using sc_core::SC_NS;
using sc_core::sc_time;
using sc_core::SC_US;
using sc_core::wait;
using testing::AllOf;
using testing::HasSubstr;

inline constexpr uint16_t kBf16One = 0x3f80;
inline constexpr uint16_t kBf16Three = 0x4040;
inline constexpr int kDepth = 96;

// Runs each as a thread, until the kernel has no events left.
inline void RunHosts(const std::vector<std::function<void()>>& hosts) {
  size_t returned = 0;
  for (const std::function<void()>& host : hosts) {
    sc_core::sc_spawn([&] {
      host();
      ++returned;
    });
  }
  sc_core::sc_start();
  EXPECT_EQ(returned, hosts.size());
  EXPECT_EQ(sc_core::sc_get_status(), sc_core::SC_PAUSED) << "something called sc_stop";
}
inline void RunHost(const std::function<void()>& host) { RunHosts({host}); }

class DeviceTest : public testing::Test {
 protected:
  Firmware Build(const std::filesystem::path& source, std::vector<std::string> words = {}) {
    const std::string elf = folder_.path() / (std::to_string(++elves_) + ".elf");
    words.insert(words.begin(), {"asm", source, "-o", elf});
    EXPECT_EQ(RunTpuvp(words).err, "");
    return Firmware(elf);
  }

  // The code's first line is line 1, and it exits at its end.
  Firmware Assemble(const std::string& code) {
    const std::string macros = SourceFolder() / "firmware/examples/macros.inc";
    return Build(folder_.Write(
        "test.s", ".include \"" + macros + "\"; .globl _start; _start: " + code + "\n.text; exit"));
  }

  Firmware Matmul() {
    return Build(SourceFolder() / "firmware/examples/matmul.s",
                 {"-DM=160", "-DN=200", "-DK=" + std::to_string(kDepth), "-DTILE_M=64",
                  "-DTILE_K=32", "-DTILE_N=128"});
  }

  uint64_t CyclesOfRun(const Firmware& firmware, const std::string& chip,
                       const std::vector<std::string>& overrides = {}) {
    std::vector<std::string> words = {"run", firmware.path(), "--chip",
                                      chip,  "--out",         folder_.path() / "out"};
    for (const std::string& text : overrides) words.push_back("--set=" + text);
    const std::string out = RunTpuvp(words).out;
    return std::stoull(out.substr(out.find(" us, ") + 5));
  }

  // Every element of a is `bf16`, and every element of b is 1.
  static void StartMatmul(Board& board, const Firmware& matmul, uint16_t bf16) {
    for (const FirmwareTensor& argument : matmul.arguments()) {
      std::vector<uint16_t> values(argument.bytes / 2, argument.name == "a" ? bf16 : kBf16One);
      EXPECT_TRUE(
          board.Access(tlm::TLM_WRITE_COMMAND, argument.address, values.data(), argument.bytes));
    }
    board.Write(host::kControl, host::kStart);
  }

  // Returns the cycles.
  static uint64_t FinishMatmul(Board& board, const Firmware& matmul, float element) {
    EXPECT_EQ(board.AwaitInterrupt(), host::kExited) << board.device.failure_message();
    const FirmwareTensor& c = matmul.Result("c");
    std::vector<float> values(c.bytes / 4);
    EXPECT_TRUE(board.Access(tlm::TLM_READ_COMMAND, c.address, values.data(), c.bytes));
    EXPECT_EQ(std::count(values.begin(), values.end(), element), 160 * 200);
    return board.Read(host::kCycles);
  }

  static uint64_t RunMatmul(Board& board, const Firmware& matmul) {
    EXPECT_TRUE(board.device.Load(matmul));
    StartMatmul(board, matmul, kBf16One);
    return FinishMatmul(board, matmul, kDepth);
  }

  ScratchFolder folder_;
  int elves_ = 0;
};

}  // namespace tpuvp
