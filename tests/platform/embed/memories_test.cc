// A device's ways to memories of the user's: a pipelined HBM, and the host's.

#include <numeric>

#include "tests/platform/embed/device_fixture.h"
#include "tests/platform/embed/phased_target.h"
#include "tests/traces/read_back/read_back.h"

namespace tpuvp {
namespace {

// At 1 GHz, so that a cycle is a nanosecond.
struct Card {
  Card(const std::string& name, TargetStyle style, uint32_t outstanding, bool timing_only = false)
      : board(name.c_str(), Options(outstanding, timing_only)),
        hbm((name + "_hbm").c_str(), style, board.device.hbm()) {
    hbm.serve = [this](tlm::tlm_generic_payload& payload) {
      return MoveBytes(payload, cells) != 0;
    };
  }
  static DeviceOptions Options(uint32_t outstanding, bool timing_only) {
    DeviceOptions options{"v5e", {"core.clock_mhz=1000"}, /*external_hbm=*/true, timing_only};
    options.hbm_outstanding = outstanding;
    return options;
  }
  uint64_t CyclesOf(const Firmware& firmware) {
    EXPECT_TRUE(board.device.Load(firmware));
    EXPECT_EQ(board.Command(host::kStart), host::kExited) << board.device.failure_message();
    return board.Read(host::kCycles);
  }

  std::vector<uint8_t> cells = std::vector<uint8_t>(1 << 20);
  Board board;
  PhasedTarget hbm;
};

class MemoriesTest : public DeviceTest {
 protected:
  // Does these copies, each after the one before it has ended.
  Firmware Copies(const std::vector<std::string>& descriptors, const std::string& after = "") {
    std::string code;
    for (const std::string& fields : descriptors) {
      code += "copy QUEUE_DMA0, 1f; join QUEUE_DMA0, 1\n.data; .balign 8; 1: .tpu.dma " + fields +
              "\n.text\n";
    }
    return Assemble(code + after);
  }
};

class HbmOfStyle : public MemoriesTest, public testing::WithParamInterface<TargetStyle> {};

TEST_P(HbmOfStyle, GetsBurstsByTheBaseProtocolAndKeepsTheTimeWithoutValuesToo) {
  const Firmware matmul = Matmul();
  Card card("card", GetParam(), 8);
  Card timed("timed", GetParam(), 8, /*timing_only=*/true);
  RunHost([&] {
    const uint64_t cycles = RunMatmul(card.board, matmul);
    EXPECT_EQ(RunMatmul(timed.board, matmul), cycles);
  });
  // The result alone is 160 x 200 x 4 bytes.
  EXPECT_GT(card.hbm.transactions(), 2000);
  EXPECT_EQ(timed.hbm.transactions(), card.hbm.transactions());
  const bool overlaps =
      GetParam() == TargetStyle::kEndsRequest || GetParam() == TargetStyle::kPushesBack;
  EXPECT_EQ(card.hbm.most_open, overlaps ? 8 : 1);
}

INSTANTIATE_TEST_SUITE_P(, HbmOfStyle, testing::ValuesIn(kTargetStyles));

TEST_F(MemoriesTest, BurstsOverlapAcrossRowsAndGatheredRows) {
  const Firmware strided =
      Copies({"source=HBM_BASE, destination=VMEM_BASE, row_bytes=64, rank=1, count=[64], "
              "source_stride=[256], destination_stride=[64]"});
  const Firmware gather = Assemble(R"(
      li t0, QUEUE_DMA0; la t1, rows; tpu.gather t0, t1; join QUEUE_DMA0, 1
      .data; .balign 8
      rows: .tpu.gather table=HBM_BASE, list=VMEM_BASE, indices=VMEM_BASE + 8192, index_type=i32, count=64, row_bytes=64, index_count=100, index_stride=64, list_stride=64)");
  Card one("one", TargetStyle::kEndsRequest, 1);
  Card eight("eight", TargetStyle::kEndsRequest, 8);
  Card timed("timed", TargetStyle::kEndsRequest, 8, /*timing_only=*/true);
  RunHost([&] {
    for (const Firmware* firmware : {&strided, &gather}) {
      // 64 bursts of 100 ns each.
      EXPECT_EQ(one.CyclesOf(*firmware) - eight.CyclesOf(*firmware), 6400 - 800);
      EXPECT_EQ(timed.CyclesOf(*firmware), eight.CyclesOf(*firmware));
    }
  });
}

TEST_F(MemoriesTest, AWaveformShowsThePhasesOfTheBursts) {
  const Firmware firmware = Copies({"source=HBM_BASE + 64, destination=VMEM_BASE, row_bytes=128"});
  DeviceOptions options = Card::Options(/*outstanding=*/2, /*timing_only=*/false);
  options.out = folder_.path() / "jobs";
  options.wave_signals = {"hbm.sockets"};
  Board board("board", options);
  PhasedTarget hbm("hbm", TargetStyle::kSkipsEndOfReq, board.device.hbm());
  hbm.serve = [](tlm::tlm_generic_payload&) { return true; };
  RunHost([&] {
    EXPECT_TRUE(board.device.Load(firmware));
    EXPECT_EQ(board.Command(host::kStart), host::kExited) << board.device.failure_message();
  });
  Changes changes = ReadBack(folder_.path() / "jobs/job1/wave.vcd");
  const std::string socket = "tpu.chip0.hbm.sockets.external.";
  ASSERT_EQ(changes[socket + "phase"].size(), 3);
  // Without END_REQ, each request lasts for the target's 100 ns.
  const uint64_t start_ps = std::next(changes[socket + "phase"].begin())->first;
  EXPECT_EQ(changes[socket + "phase"][start_ps + 200'000], "idle");
  EXPECT_EQ(changes[socket + "address"][start_ps], std::to_string((uint64_t{1} << 40) + 64));
  EXPECT_EQ(changes[socket + "address"][start_ps + 100'000],
            std::to_string((uint64_t{1} << 40) + 128));
  EXPECT_EQ(changes[socket + "length"][start_ps], "64");
  EXPECT_EQ(changes[socket + "direction"][start_ps], "read");
}

TEST_F(MemoriesTest, PartOfABurstLeavesItsOtherBytes) {
  Card card("card", TargetStyle::kPushesBack, 4);
  std::iota(card.cells.begin(), card.cells.begin() + 256, 0);
  std::vector<uint8_t> expected = card.cells;
  for (int row = 0; row < 20; ++row)
    std::iota(&expected[125 + 5 * row], &expected[128 + 5 * row], 1 + 3 * row);
  const Firmware firmware =
      Copies({"source=HBM_BASE + 1, destination=HBM_BASE + 125, row_bytes=3, rank=1, count=[20], "
              "source_stride=[3], destination_stride=[5]"});
  RunHost([&] { card.CyclesOf(firmware); });
  EXPECT_TRUE(card.cells == expected);
}

TEST_F(MemoriesTest, AnErrorOrAResetEndsTheBursts) {
  const Firmware matmul = Matmul();
  const Firmware beyond =
      Copies({"source=HBM_BASE + 0xfff00, destination=VMEM_BASE, row_bytes=4096"});
  Card card("card", TargetStyle::kEndsRequest, 8);
  Board& board = card.board;
  RunHost([&] {
    const uint64_t cycles = RunMatmul(board, matmul);
    EXPECT_TRUE(board.device.Load(beyond));
    EXPECT_EQ(board.Command(host::kStart), host::kFailed);
    EXPECT_THAT(board.device.failure_message(),
                HasSubstr("TLM_ADDRESS_ERROR_RESPONSE at offset 0x100000"));
    EXPECT_TRUE(board.device.Load(matmul));
    StartMatmul(board, matmul, kBf16Three);
    wait(cycles / 2.0, SC_NS);
    EXPECT_EQ(RunMatmul(board, matmul), cycles);
  });
}

TEST_F(MemoriesTest, TheHostsCopiesGoThroughAPipelinedHbm) {
  Card card("card", TargetStyle::kPushesBack, 8);
  Board& board = card.board;
  std::iota(board.ram.bytes.begin(), board.ram.bytes.begin() + 8192, 1);
  RunHost([&] {
    board.SetCopy(0, kHbmBase + 64, 8192);
    EXPECT_EQ(board.Command(host::kCopyToChip), host::kCopied);
    board.SetCopy(0x10000, kHbmBase + 64, 8192);
    EXPECT_EQ(board.Command(host::kCopyToHost), host::kCopied);
  });
  EXPECT_EQ(card.hbm.transactions(), 2 * 8192 / 64);
  EXPECT_TRUE(std::equal(&board.ram.bytes[0], &board.ram.bytes[8192], &board.ram.bytes[0x10000]));
}

TEST_F(MemoriesTest, FirmwareCopiesFromAndToTheHostsMemory) {
  // A list in the host's memory says where the result is to go.
  const Firmware firmware =
      Copies({"source=HOST_BASE + 0x8000, destination=back + DMA_DESTINATION, row_bytes=8",
              "source=HOST_BASE + 4000, destination=VMEM_BASE, row_bytes=100, rank=1, count=[50], "
              "source_stride=[200], destination_stride=[100]"},
             "copy QUEUE_DMA0, back; join QUEUE_DMA0, 1\n"
             ".data; .balign 8; back: .tpu.dma source=VMEM_BASE, row_bytes=5000");
  DeviceOptions options;
  options.checks = true;
  Board board("board", options);
  board.ram.retains = true;
  std::vector<uint8_t>& ram = board.ram.bytes;
  for (int i = 0; i < 10000; ++i) ram[4000 + i] = i % 200 < 100 ? 1 + i / 200 : 0xee;
  *reinterpret_cast<uint64_t*>(&ram[0x8000]) = kHostBase + 0x20ffd;
  EXPECT_TRUE(board.device.Load(firmware));
  RunHost([&] {
    EXPECT_EQ(board.Command(host::kStart), host::kExited) << board.device.failure_message();
  });
  for (int i = 0; i <= 5000; ++i) ASSERT_EQ(ram[0x20ffd + i], i < 5000 ? 1 + i / 100 : 0) << i;
  for (const auto& [payload, address] : board.ram.retained) {
    EXPECT_EQ(address / 4096, (address + payload->get_data_length() - 1) / 4096);
    EXPECT_EQ(payload->get_ref_count(), 1);
    payload->release();
  }
}

TEST_F(MemoriesTest, FirmwaresCopiesTakeTheLinksTimeHereAndInRun) {
  const std::vector<std::string> link = {"core.clock_mhz=1000", "host_link.bandwidth_gb_s=8",
                                         "host_link.packet_header_bytes=32",
                                         "host_link.latency_ns=700"};
  const auto to_host = [&](int bursts) {
    return Copies(
        {"source=VMEM_BASE, destination=HOST_BASE, row_bytes=4096 * " + std::to_string(bursts)});
  };
  const Firmware from_host = Copies({"source=HOST_BASE, destination=VMEM_BASE, row_bytes=4096"});
  Board board("board", {"v5e", link});
  const auto cycles = [&](const Firmware& firmware) {
    EXPECT_TRUE(board.device.Load(firmware));
    EXPECT_EQ(board.Command(host::kStart), host::kExited);
    return board.Read(host::kCycles);
  };
  RunHost([&] {
    // A burst takes (4096 + 16 * 32) / 8 = 576 ns, and a read's request crosses the link first.
    EXPECT_EQ(cycles(to_host(11)) - cycles(to_host(1)), 10 * 576);
    EXPECT_EQ(cycles(from_host) - cycles(to_host(1)), 700);
    EXPECT_EQ(cycles(from_host), CyclesOfRun(from_host, "v5e", link));
  });
}

TEST_F(MemoriesTest, TheHostsCopiesTakeHbmBandwidthFromFirmware) {
  // Alone, the firmware's 256 KiB take 65.5 us at 4 GB/s. The host's copy lasts longer than that.
  const Firmware firmware = Copies({"source=HBM_BASE, destination=VMEM_BASE, row_bytes=256 << 10"});
  const auto options = [](const std::string& shares) {
    return DeviceOptions{"v5e",
                         {"hbm.bandwidth_gb_s=4", "hbm.refresh_ns=0", "hbm.read_efficiency=1",
                          "core.clock_mhz=1000", "host_link.shares_memory_ports=" + shares}};
  };
  Board sharing("sharing", options("true"));
  Board apart("apart", options("false"));
  const auto cycles = [&](Board& board) {
    EXPECT_TRUE(board.device.Load(firmware));
    board.Write(host::kControl, host::kStart);
    board.SetCopy(0, kHbmBase + (1 << 20), 1 << 20);
    board.Write(host::kControl, host::kCopyToChip);
    wait(1, sc_core::SC_MS);
    EXPECT_EQ(board.Read(host::kStatus), host::kExited | host::kCopied);
    return static_cast<double>(board.Read(host::kCycles));
  };
  RunHost([&] { EXPECT_NEAR(cycles(sharing) - cycles(apart), 65536, 200); });
}

TEST_F(MemoriesTest, RunHasAHostMemoryForTensors) {
  const Firmware firmware =
      Copies({"source=HOST_BASE, destination=VMEM_BASE, row_bytes=8000",
              "source=VMEM_BASE, destination=HOST_BASE + (1 << 44), row_bytes=8000"},
             ".tpu.argument name=\"x\", address=HOST_BASE, type=f32, shape=[2000]\n"
             ".tpu.result name=\"y\", address=HOST_BASE + (1 << 44), type=f32, shape=[2000]");
  const auto run = [&](const Firmware& program, const std::string& more) {
    const auto scenario = folder_.Write("s.toml", "program = '" + program.path() + "'\n" + more);
    return RunTpuvp({"run", scenario, "--html", "--timeline", "--wave-signals=sockets", "--out",
                     folder_.path() / "out"});
  };
  const ToolResult copied = run(firmware, "expect.results.y = { reference = 'x' }");
  EXPECT_EQ(copied.status, 0) << copied.err;
  EXPECT_THAT(copied.out, HasSubstr("%  other host"));

  for (const auto& [fields, cause] :
       {std::pair("source=HOST_BASE, destination=HOST_BASE + 8, row_bytes=8", "both its ends"),
        std::pair("source=VMEM_BASE, destination=2 * HOST_BASE - 4, row_bytes=8",
                  "out of range of host memory"),
        std::pair("source=HOST_BASE, destination=VMEM_BASE, row_bytes=8, peer=2", "and a peer"),
        std::pair("source=HOST_BASE, destination=0x80000, row_bytes=8", "run with values")}) {
    EXPECT_THAT(run(Copies({fields}), "timing_only = true").err, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace tpuvp
