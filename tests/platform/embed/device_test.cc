#include <boost/json/parse.hpp>
#include <boost/json/value.hpp>
#include <list>
#include <random>

#include "tests/platform/embed/device_fixture.h"

namespace tpuvp {
namespace {

class AtResolution : public DeviceTest,
                     public testing::WithParamInterface<sc_core::sc_time_unit> {};

TEST_P(AtResolution, ChipsOfTwoKindsTakeTheCyclesOfRunFromAnyStart) {
  sc_core::sc_set_time_resolution(1, GetParam());
  const Firmware matmul = Matmul();
  Board one("one", {"v5e"});
  Board twin("twin", {"v5e"});
  Board other("other", {"v3"});
  const auto host = [&](Board& board, int start_ns, const std::string& chip) {
    return [this, &board, &matmul, start_ns, chip] {
      wait(start_ns, SC_NS);
      EXPECT_EQ(RunMatmul(board, matmul), CyclesOfRun(matmul, chip));
    };
  };
  RunHosts({host(one, 0, "v5e"), host(twin, 1237, "v5e"), host(other, 311, "v3")});
  EXPECT_EQ(sc_core::sc_get_time_resolution(), sc_time(1, GetParam()));
  EXPECT_EQ(one.device.clock_period(), sc_time(1 / 1.5, SC_NS));
  EXPECT_EQ(other.device.core_count(), 2);
}

INSTANTIATE_TEST_SUITE_P(, AtResolution, testing::Values(sc_core::SC_FS, sc_core::SC_PS, SC_NS));

TEST_F(DeviceTest, AnIdleChipLeavesTheKernelNothingToDo) {
  Board board("board");
  EXPECT_TRUE(board.device.Load(Matmul()));
  sc_core::sc_start();
  EXPECT_EQ(sc_core::sc_time_stamp(), sc_core::SC_ZERO_TIME);
  sc_core::sc_start(1, sc_core::SC_SEC);
  EXPECT_FALSE(board.interrupt.read());
  EXPECT_EQ(board.device.failure_message() + board.device.ExplainDeadlock(), "");
  RunHost([&] { EXPECT_EQ(board.Command(host::kStart), host::kExited); });
}

TEST_F(DeviceTest, ResetAtAnyMomentLeavesNoTraceInTheNextJob) {
  const Firmware matmul = Matmul();
  Board board("board", {"v4"});
  RunHost([&] {
    const uint64_t cycles = RunMatmul(board, matmul);
    std::mt19937 random(1);
    for (int round = 0; round < 40; ++round) {
      board.PulseReset();
      StartMatmul(board, matmul, kBf16Three);
      wait(board.device.clock_period() * static_cast<double>(random() % cycles));
      EXPECT_EQ(board.Read(host::kStatus), host::kRunning);
      round % 2 == 0 ? board.PulseReset() : board.Write(host::kControl, host::kReset);
      EXPECT_EQ(board.Read(host::kStatus), 0);
      StartMatmul(board, matmul, kBf16One);
      EXPECT_EQ(FinishMatmul(board, matmul, kDepth), cycles);
    }
  });
}

TEST_F(DeviceTest, ResetStopsALoopAndFreesABusyArray) {
  const Firmware matmul = Matmul();
  const Firmware endless = Assemble(R"(
      li t0, QUEUE_MXU0; la t1, long; tpu.matmul t0, t1
      1: j 1b
      .data; .balign 8
      long: .tpu.matmul acc=VMEM_BASE + 0x100000, lhs=VMEM_BASE, rhs=VMEM_BASE, m=100000, k=1, n=1, acc_pitch=4, lhs_pitch=2, rhs_pitch=2, lhs_type=bf16, rhs_type=bf16)");
  Board board("board");
  RunHost([&] {
    const uint64_t cycles = RunMatmul(board, matmul);
    EXPECT_TRUE(board.device.Load(endless));
    board.Write(host::kControl, host::kStart);
    wait(3, SC_US);
    EXPECT_EQ(board.Read(host::kStatus), host::kRunning) << board.device.failure_message();
    EXPECT_EQ(RunMatmul(board, matmul), cycles);
  });
}

TEST_F(DeviceTest, SignalsAndDoorbellsPassAndResetRestoresScalarMemory) {
  const Firmware firmware = Assemble(R"(
      sync tpu.signal, 0, 0xffffff0005, 6
      sync tpu.wait, 0, 1
      la t0, count; ld t1, 0(t0); addi t1, t1, 1; sd t1, 0(t0)
      .data; .balign 8; count: .dword 10)");
  const uint64_t count = firmware.AddressOf("count");
  Board board("board");
  EXPECT_TRUE(board.device.Load(firmware));
  RunHost([&] {
    board.Write(count, 41);
    for (const uint64_t expected : {42, 43, 11}) {
      if (expected == 11) board.PulseReset();
      EXPECT_EQ(board.Command(host::kStart), host::kRunning | host::kHasSignal);
      EXPECT_EQ(board.Read(host::kMailbox), host::SignalWord(0, 5, 6));
      EXPECT_FALSE(board.TryWrite(host::kControl, host::kStart));
      wait(1, SC_US);
      EXPECT_FALSE(board.interrupt.read());
      EXPECT_THAT(board.device.ExplainDeadlock(), AllOf(HasSubstr("test.s:3"), HasSubstr("wait")));

      board.Write(host::kDoorbell, host::SignalWord(0, 1));
      EXPECT_EQ(board.AwaitInterrupt(), host::kExited);
      EXPECT_EQ(board.Read(count), expected);
    }
  });
}

TEST_F(DeviceTest, AFaultStopsTheChipUntilItIsReset) {
  const Firmware matmul = Matmul();
  const Firmware faulty = Assemble("csrr t0, core_id; 1: bnez t0, 1b\n.word 0");
  const std::string message =
      RunTpuvp({"run", faulty.path(), "--chip", "v4", "--out", folder_.path() / "out"}).err;
  Board board("board", {"v4"});
  RunHost([&] {
    wait(5, SC_US);
    EXPECT_TRUE(board.device.Load(faulty));
    EXPECT_EQ(board.Command(host::kStart), host::kFailed);
  });
  EXPECT_THAT(board.device.failure_message(), HasSubstr("test.s:2: chip 0 core 0 scalar"));
  EXPECT_THAT(message, HasSubstr(board.device.failure_message()));
  RunHost([&] {
    EXPECT_FALSE(board.TryWrite(host::kControl, host::kStart));
    board.PulseReset();
    EXPECT_FALSE(board.interrupt.read());
    EXPECT_EQ(board.device.failure_message(), "");
    EXPECT_EQ(RunMatmul(board, matmul), CyclesOfRun(matmul, "v4"));
  });
}

TEST_F(DeviceTest, GivesOutputAndAnExitStatus) {
  std::string output;
  DeviceOptions options;
  options.on_output = [&](int, int, const std::string& text) { output += text; };
  Board board("board", options);
  EXPECT_TRUE(board.device.Load(Assemble(R"(
      li a0, 1; la a1, text; li a2, 2; li a7, 64; ecall
      li a0, 7; li a7, 93; ecall
      .data; text: .ascii "hi")")));
  RunHost([&] { EXPECT_EQ(board.Command(host::kStart), host::kFailed); });
  EXPECT_EQ(output, "hi");
  EXPECT_THAT(board.device.failure_message(), HasSubstr("exit status 7"));
}

TEST_F(DeviceTest, FetchesFirmwareAndDataFromAMemoryThatWaits) {
  const Firmware matmul = Matmul();
  Board board("board");
  std::copy(matmul.elf().begin(), matmul.elf().end(), &board.ram.bytes[3]);
  std::fill_n(reinterpret_cast<uint16_t*>(&board.ram.bytes[0x40002]), 0x10000, kBf16Three);
  RunHost([&] {
    board.SetCopy(3, 0, matmul.elf().size());
    EXPECT_EQ(board.Command(host::kLoad), host::kCopied);
    for (const FirmwareTensor& argument : matmul.arguments()) {
      board.SetCopy(0x40002, argument.address, argument.bytes);
      EXPECT_EQ(board.Command(host::kCopyToChip), host::kCopied);
    }
    EXPECT_EQ(board.Command(host::kStart), host::kExited);
    EXPECT_EQ(board.Read(host::kCycles), CyclesOfRun(matmul, "v5e"));
    board.SetCopy(0x80000, matmul.Result("c").address, matmul.Result("c").bytes);
    EXPECT_EQ(board.Command(host::kCopyToHost), host::kCopied);
  });
  const auto* c = reinterpret_cast<float*>(&board.ram.bytes[0x80000]);
  EXPECT_EQ(std::count(c, c + 160 * 200 + 1, 9.0F * kDepth), 160 * 200);
}

TEST_F(DeviceTest, LoadsConstantsBeforeTheSimulationAndFromASmallThread) {
  const auto with_constant = [&](const std::string& value) {
    return Assemble("nop; .section .hbm; .dword " + value);
  };
  const Firmware second = with_constant("22");
  DeviceOptions options;
  options.external_hbm = true;
  Board board("board", options);
  EXPECT_TRUE(board.device.Load(with_constant("11")));
  sc_core::sc_spawn_options small;
  small.set_stack_size(96 << 10);
  sc_core::sc_spawn(
      [&] {
        EXPECT_EQ(board.Read(kHbmBase), 11);
        EXPECT_TRUE(board.device.Load(second));
      },
      "small", &small);
  sc_core::sc_start();
  EXPECT_EQ(board.hbm->bytes[0], 22);
}

TEST_F(DeviceTest, YourHbmMayKeepPayloadsAfterItsResponse) {
  const Firmware matmul = Matmul();
  DeviceOptions options;
  options.external_hbm = true;
  Board board("board", options);
  board.hbm->retains = true;
  RunHost([&] { RunMatmul(board, matmul); });
  EXPECT_GT(board.hbm->retained.size(), 100);
  for (const auto& [payload, address] : board.hbm->retained) {
    ASSERT_EQ(payload->get_address(), address);
    ASSERT_EQ(payload->get_ref_count(), 1);
    payload->release();
  }
}

TEST_F(DeviceTest, YourBlockingHbmKeepsTheTimeWithoutValuesToo) {
  const Firmware matmul = Matmul();
  const Firmware gather = Assemble(R"(
      li t0, QUEUE_DMA0; la t1, rows; tpu.gather t0, t1; join QUEUE_DMA0, 1
      .data; .balign 8
      rows: .tpu.gather table=HBM_BASE, list=VMEM_BASE, indices=VMEM_BASE + 8192, index_type=i32, count=64, row_bytes=64, index_count=100, index_stride=64, list_stride=64)");
  DeviceOptions options{"v5e", {"core.clock_mhz=1000"}, /*external_hbm=*/true};
  Board valued("valued", options);
  options.timing_only = true;
  Board timed("timed", options);
  const auto gather_cycles = [&](Board& board, int latency_ns) {
    board.hbm->latency = sc_time(latency_ns, SC_NS);
    EXPECT_TRUE(board.device.Load(gather));
    EXPECT_EQ(board.Command(host::kStart), host::kExited) << board.device.failure_message();
    return board.Read(host::kCycles);
  };
  RunHost([&] {
    EXPECT_EQ(gather_cycles(timed, 50), gather_cycles(valued, 50));
    EXPECT_EQ(gather_cycles(timed, 80) - gather_cycles(timed, 50), 64 * 30);
    // Tensors this small keep their values, in the chip itself.
    EXPECT_EQ(RunMatmul(timed, matmul), RunMatmul(valued, matmul));
  });
}

TEST_F(DeviceTest, AReportsTransferTimesAreThoseOfTheLink) {
  const Firmware firmware = Assemble(R"(nop
      .tpu.argument name="x", address=HBM_BASE, type=f32, shape=[65536]
      .tpu.result name="y", address=HBM_BASE, type=f32, shape=[65536])");
  // The wire is the slower on one board, and the HBM on the other.
  std::list<Board> boards;
  for (const std::string hbm_gb_s : {"800", "2"}) {
    DeviceOptions options{"v5e", {"core.clock_mhz=1000", "hbm.bandwidth_gb_s=" + hbm_gb_s}};
    options.out = folder_.path() / ("hbm" + std::to_string(boards.size()));
    boards.emplace_back(("board" + hbm_gb_s).c_str(), options).ram.latency = sc_core::SC_ZERO_TIME;
  }
  RunHost([&] {
    int index = 0;
    for (Board& board : boards) {
      EXPECT_TRUE(board.device.Load(firmware));
      EXPECT_EQ(board.Command(host::kStart), host::kExited);
      const boost::json::value report = boost::json::parse(
          ContentsOf(folder_.path() / ("hbm" + std::to_string(index++)) / "job1/report.json"));
      EXPECT_EQ(report.at_pointer("/overrides/0"), "core.clock_mhz=1000");
      board.SetCopy(0, kHbmBase, 4 * 65536);
      for (const auto& [command, field] : {std::pair(host::kCopyToChip, "argument_time_us"),
                                           std::pair(host::kCopyToHost, "result_time_us")}) {
        const sc_time start = sc_core::sc_time_stamp();
        EXPECT_EQ(board.Command(command), host::kCopied);
        const double us = (sc_core::sc_time_stamp() - start) / sc_time(1, SC_US);
        EXPECT_NEAR(report.at("host_link").at(field).to_number<double>(), us, 0.001 * us) << field;
      }
    }
  });
}

TEST_F(DeviceTest, ACopyGoesAtThePaceOfTheLinkOrOfTheMemory) {
  Board board("board", {"v5e",
                        {"core.clock_mhz=1000", "host_link.bandwidth_gb_s=8",
                         "host_link.packet_payload_bytes=256", "host_link.packet_header_bytes=32",
                         "host_link.latency_ns=700"}});
  RunHost([&] {
    board.SetCopy(0, kHbmBase, 10 * 4096);
    // A burst takes (4096 + 16 * 32) / 8 = 576 ns on the link.
    for (const auto& [memory_ns, burst_ns] : {std::pair(50, 576), std::pair(900, 900)}) {
      board.ram.latency = sc_time(memory_ns, SC_NS);
      const sc_time start = sc_core::sc_time_stamp();
      board.Command(host::kCopyToChip);
      EXPECT_EQ(sc_core::sc_time_stamp() - start, sc_time(1 + 10 * burst_ns + 700, SC_NS));
    }
  });
}

TEST_F(DeviceTest, ResetAbandonsTransactionsThatMemoriesStillHold) {
  const Firmware matmul = Matmul();
  DeviceOptions options;
  options.external_hbm = true;
  Board board("board", options);
  board.ram.bytes[0] = 1;
  board.ram.latency = sc_time(30, SC_US);
  RunHost([&] {
    const uint64_t cycles = RunMatmul(board, matmul);
    // Reads that come back in the middle of the next job would spoil its tiles.
    board.hbm->latency = sc_time(4, SC_US);
    StartMatmul(board, matmul, kBf16Three);
    board.SetCopy(0, 0x80000, 8);
    board.Write(host::kControl, host::kCopyToChip);
    wait(3, SC_US);
    EXPECT_GT(board.hbm->open_transactions, 0);
    EXPECT_EQ(board.ram.open_transactions, 1);
    board.PulseReset();
    board.hbm->latency = sc_time(50, SC_NS);
    StartMatmul(board, matmul, kBf16One);
    EXPECT_EQ(FinishMatmul(board, matmul, kDepth), cycles);
    wait(40, SC_US);
    EXPECT_EQ(board.Read(0x80000), 0);
    EXPECT_EQ(board.Read(host::kStatus), 0);
  });
}

TEST_F(DeviceTest, WhatTheHostGetsWrongIsAStatusAndAMessage) {
  const Firmware matmul = Matmul();
  const Firmware large = Assemble("nop; .section .hbm.bss; .zero 3 << 20");
  DeviceOptions options{"v5e", {"hbm.size_mib=2"}};
  options.external_hbm = true;
  Board board("board", options);
  const auto expect_failure = [&](uint64_t command, const std::string& cause) {
    EXPECT_EQ(board.Command(command), host::kFailed);
    EXPECT_THAT(board.device.failure_message(), HasSubstr(cause));
    board.PulseReset();
  };
  RunHost([&] {
    expect_failure(host::kStart, "no firmware");
    board.SetCopy(64, 0, 100);
    expect_failure(host::kLoad, "the ELF at 0x40: ");
    board.SetCopy(0, 0, ~uint64_t{0});
    expect_failure(host::kLoad, "is longer than");
    board.SetCopy(1 << 20, kHbmBase, 8);
    expect_failure(host::kCopyToChip, "answered TLM_ADDRESS_ERROR_RESPONSE at 0x100000");
    board.SetCopy(0, kCmemBase, 8);
    expect_failure(host::kCopyToHost, "no memory of the chip has 8 bytes at 0x100000000");
    EXPECT_TRUE(board.device.Load(matmul));
    board.hbm->bytes.resize(100);
    expect_failure(host::kStart, "TLM_ADDRESS_ERROR_RESPONSE");
    EXPECT_FALSE(board.device.Load(large));
    EXPECT_THAT(board.device.failure_message(), HasSubstr("the program is too large"));
  });
  EXPECT_THROW(matmul.Argument("c"), std::runtime_error);
  EXPECT_THROW(Firmware(folder_.Write("text.elf", "text")), std::runtime_error);
}

TEST_F(DeviceTest, RefusesWhatThePortDoesNotSupport) {
  Board board("board");
  RunHost([&] {
    uint64_t word = 0;
    for (const uint64_t address : {kHbmBase - 4, kCmemBase, host::kCoreWindowBytes, host::kControl,
                                   host::kStatus + 4, host::kRegisterBase + 0x100}) {
      EXPECT_FALSE(board.Access(tlm::TLM_READ_COMMAND, address, &word, 8)) << address;
    }
    EXPECT_FALSE(board.Access(tlm::TLM_READ_COMMAND, host::kStatus, &word, 3));
    EXPECT_FALSE(board.TryWrite(host::kCycles, 0));
    EXPECT_FALSE(board.TryWrite(host::kControl, 99));
    EXPECT_FALSE(board.TryWrite(host::kDoorbell, host::SignalWord(1, 1)));
    EXPECT_FALSE(board.TryWrite(host::kDoorbell, host::SignalWord(0, 0)));

    tlm::tlm_generic_payload streaming;
    Board::Fill(streaming, tlm::TLM_READ_COMMAND, kHbmBase, &word, 8);
    streaming.set_streaming_width(4);
    EXPECT_EQ(board.Send(streaming), tlm::TLM_BURST_ERROR_RESPONSE);
  });
}

// A driver on a 32-bit bus, which sees only the BAR.
class BarTest : public DeviceTest {
 protected:
  static DeviceOptions Options() {
    DeviceOptions options{"v4"};
    options.port_is_bar = true;
    return options;
  }
  uint32_t Read(uint64_t offset) {
    uint32_t word = 0;
    EXPECT_TRUE(board_.Access(tlm::TLM_READ_COMMAND, offset, &word, 4)) << offset;
    return word;
  }
  void Write(uint64_t offset, uint32_t word) {
    EXPECT_TRUE(board_.Access(tlm::TLM_WRITE_COMMAND, offset, &word, 4)) << offset;
  }
  void WriteEnabled(uint64_t offset, uint64_t word, std::vector<uint8_t> enables) {
    tlm::tlm_generic_payload payload;
    Board::Fill(payload, tlm::TLM_WRITE_COMMAND, offset, &word, 8);
    payload.set_byte_enable_ptr(enables.data());
    payload.set_byte_enable_length(enables.size());
    EXPECT_EQ(board_.Send(payload), tlm::TLM_OK_RESPONSE);
  }
  std::string Text(uint64_t offset) {
    std::string text;
    for (char letter = 0;
         board_.Access(tlm::TLM_READ_COMMAND, offset++, &letter, 1) && letter != 0;) {
      text += letter;
    }
    return text;
  }

  Board board_{"board", Options()};
};

TEST_F(BarTest, SaysWhatItIsAndReachesMemoryThroughAWindow) {
  RunHost([&] {
    EXPECT_EQ(Text(TPUVP_REG_ID), "TPUV\2");
    EXPECT_EQ(Text(TPUVP_REG_CHIP_NAME), "v4");
    EXPECT_EQ(board_.Read(TPUVP_REG_CORE_COUNT), uint64_t{1'050'000} << 32 | 2);

    Write(TPUVP_REG_WINDOW_BASE + 4, kHbmBase >> 32);
    Write(TPUVP_REG_WINDOW_BASE, 0x30'0000);
    board_.Write(TPUVP_REG_WINDOW + 8, 0x1111'1111'1111'1111);
    WriteEnabled(TPUVP_REG_WINDOW + 8, 0xffee'ddcc'bbaa'9988, {0xff, 0, 0});
    WriteEnabled(TPUVP_REG_WINDOW_BASE, ~uint64_t{0xf7}, {0xff, 0, 0, 0, 0, 0, 0, 0});
    EXPECT_EQ(board_.Read(TPUVP_REG_WINDOW_BASE), kHbmBase + 0x30'0008);
    EXPECT_EQ(board_.Read(TPUVP_REG_WINDOW), 0x11ee'1111'bb11'1188);
    EXPECT_FALSE(board_.TryWrite(TPUVP_BAR_BYTES - 4, 0));
    EXPECT_FALSE(board_.TryWrite(kHbmBase, 0));
  });
}

TEST_F(BarTest, TakesWideRegistersInHalvesAndMasksTheInterrupt) {
  EXPECT_TRUE(board_.device.Load(Assemble(R"(
      csrr t0, core_id; bnez t0, 1f
      sync tpu.wait, 0, 1, 8
      sync tpu.signal, 0, 0xffffff0005, 6
      sync tpu.signal, 0, 0xffffff0007, 9
      1:)")));
  RunHost([&] {
    Write(TPUVP_REG_INTERRUPT_ENABLE, TPUVP_STATUS_FAILED);
    Write(TPUVP_REG_CONTROL, TPUVP_COMMAND_START);
    Write(TPUVP_REG_DOORBELL + 4, 7);
    Write(TPUVP_REG_DOORBELL, 1);
    wait(5, SC_US);
    EXPECT_EQ(Read(TPUVP_REG_STATUS), TPUVP_STATUS_RUNNING);
    Write(TPUVP_REG_DOORBELL, 1);
    wait(1, SC_US);
    EXPECT_EQ(Read(TPUVP_REG_STATUS), TPUVP_STATUS_EXITED | TPUVP_STATUS_HAS_SIGNAL);
    EXPECT_FALSE(board_.interrupt.read());
    Write(TPUVP_REG_INTERRUPT_ENABLE, TPUVP_STATUS_HAS_SIGNAL);
    for (const auto& [semaphore, count] : {std::pair(5, 6), std::pair(7, 9)}) {
      Board::Settle();
      EXPECT_TRUE(board_.interrupt.read());
      EXPECT_EQ(Read(TPUVP_REG_MAILBOX), semaphore);
      EXPECT_EQ(Read(TPUVP_REG_MAILBOX + 4), count);
    }
    Board::Settle();
    EXPECT_FALSE(board_.interrupt.read());
  });
}

TEST_F(BarTest, GivesTheCauseAndPlaceOfAFault) {
  const Firmware bad_copy = Assemble(R"(
      csrr t0, core_id; beqz t0, 1f
      li t0, QUEUE_DMA0 + 1; la t1, bad; culprit: tpu.dma t0, t1
      1: .data; .balign 8; bad: .tpu.dma source=1 << 50, destination=VMEM_BASE, row_bytes=8)");
  const Firmware bad_exit = Assemble("li a0, 7; li a7, 93; ecall");
  RunHost([&] {
    EXPECT_TRUE(board_.device.Load(bad_copy));
    Write(TPUVP_REG_CONTROL, TPUVP_COMMAND_START);
    wait(board_.interrupt.posedge_event());
    EXPECT_EQ(Read(TPUVP_REG_FAULT_CAUSE), TPUVP_CAUSE_FIRMWARE);
    EXPECT_EQ(Read(TPUVP_REG_FAULT_CORE), 1);
    EXPECT_EQ(Read(TPUVP_REG_FAULT_QUEUE), 33);
    EXPECT_EQ(Read(TPUVP_REG_FAULT_PC), bad_copy.AddressOf("culprit"));
    EXPECT_EQ(Text(TPUVP_REG_FAULT_TEXT), board_.device.failure_message());
    EXPECT_THAT(Text(TPUVP_REG_FAULT_TEXT),
                HasSubstr("dma1, cycle " + std::to_string(Read(TPUVP_REG_FAULT_CYCLE))));

    EXPECT_TRUE(board_.device.Load(bad_exit));
    EXPECT_EQ(Read(TPUVP_REG_FAULT_CAUSE), 0);
    Write(TPUVP_REG_CONTROL, TPUVP_COMMAND_START);
    wait(board_.interrupt.posedge_event());
    EXPECT_EQ(Read(TPUVP_REG_FAULT_CAUSE), TPUVP_CAUSE_EXIT_STATUS);
    EXPECT_EQ(Read(TPUVP_REG_EXIT_STATUS), 7);
  });
}

}  // namespace
}  // namespace tpuvp
