// Linked devices, and all that can watch their jobs.

#include <fmt/core.h>
#include <tpuvp/torus.h>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <future>
#include <list>
#include <regex>

#include "platform/analysis/debug/loopback_server.h"
#include "tests/platform/embed/device_fixture.h"
#include "tests/platform/embed/phased_target.h"

namespace tpuvp {
namespace {

namespace fs = std::filesystem;

constexpr int kChips = 4;
constexpr size_t kRowFloats = size_t{kChips} * 32 * 128;
constexpr size_t kRowBytes = kRowFloats * sizeof(float);

class SliceTest : public DeviceTest {
 protected:
  SliceTest() {
    // Sums of these depend on their order.
    std::mt19937 random(1);
    for (float& term : x_) term = static_cast<float>(random() % 1'000'000) / 3.0F - 1e5F;
    options_.out = folder_.path() / "jobs";
  }

  void BuildTorus(const Torus::LinkBinder& bind_link = {}) {
    torus_.emplace("torus", "2x2", options_, bind_link);
    for (int chip = 0; chip < kChips; ++chip) {
      boards_.emplace_back(fmt::format("board{}", chip).c_str(), (*torus_)[chip]);
    }
  }

  // The example, without the line that has this text.
  Firmware Ring(const std::string& left_out = "no line") {
    const fs::path examples = SourceFolder() / "firmware/examples";
    folder_.Write("macros.inc", ContentsOf(examples / "macros.inc"));
    const std::string source =
        std::regex_replace(ContentsOf(examples / "ring_all_reduce.s"), std::regex(left_out), "");
    return Build(folder_.Write("ring.s", source), {"-DROWS=2", "-DCOLUMNS=2"});
  }

  // By tpuvp run, to the folder "run".
  ToolResult Run(const Firmware& ring, std::vector<std::string> words = {}) {
    std::string header = fmt::format(
        "{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {}), }}", kChips, kRowFloats);
    header.resize(117, ' ');
    const std::string npy =
        std::string("\x93NUMPY\1\0\x76\0", 10) + header + "\n" +
        std::string(reinterpret_cast<const char*>(x_.data()), kChips * kRowBytes);
    words.insert(words.begin(), {"run", ring.path(), "--input", folder_.Write("x.npy", npy),
                                 "--out", folder_.path() / "run"});
    return RunTpuvp(words);
  }
  std::string SumOfRun() {
    const std::string npy = ContentsOf(folder_.path() / "run/result0.npy");
    return npy.substr(npy.size() - kRowBytes);
  }

  Firmware::ChipAccess ByHostPorts() {
    return [this](int chip, uint64_t address, uint8_t* data, uint64_t bytes, bool is_write) {
      const auto command = is_write ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND;
      EXPECT_TRUE(std::next(boards_.begin(), chip)->Access(command, address, data, bytes));
    };
  }
  void LoadAll(const Firmware& ring) {
    for (Board& board : boards_)
      EXPECT_TRUE(board.device.Load(ring)) << board.device.failure_message();
    ring.WriteArgument("x", x_.data(), kChips * kRowBytes, ByHostPorts());
  }
  void StartAll() {
    for (Board& board : boards_) board.Write(host::kControl, host::kStart);
  }
  // Returns the most cycles of a chip.
  uint64_t ExpectSums(const Firmware& ring, const std::string& sum) {
    uint64_t cycles = 0;
    for (Board& board : boards_) {
      EXPECT_EQ(board.AwaitInterrupt(), host::kExited) << board.device.failure_message();
      std::string bytes(kRowBytes, 0);
      EXPECT_TRUE(
          board.Access(tlm::TLM_READ_COMMAND, ring.Result("sum").address, bytes.data(), kRowBytes));
      EXPECT_TRUE(bytes == sum);
      cycles = std::max(cycles, board.Read(host::kCycles));
    }
    const std::vector<uint8_t> whole = ring.ReadResult("sum", ByHostPorts());
    EXPECT_TRUE(std::string(whole.begin(), whole.end()) == sum);
    return cycles;
  }

  // Without what only tpuvp run knows.
  boost::json::object Report(const std::string& folder) {
    auto report =
        boost::json::parse(ContentsOf(folder_.path() / folder / "report.json")).as_object();
    for (const char* key : {"arguments", "results"}) report[key] = nullptr;
    return report;
  }
  uint64_t Fault(Board& board, uint32_t offset) { return board.Read(host::kRegisterBase + offset); }

  std::vector<float> x_ = std::vector<float>(kChips * kRowFloats);
  DeviceOptions options_;
  std::optional<Torus> torus_;
  std::list<Board> boards_;
};

TEST_F(SliceTest, ATorusHasTheCyclesBitsAndFilesOfRunInEveryJob) {
  const Firmware ring = Ring();
  const ToolResult run = Run(ring, {"--wave-signals=core0", "--wave-signals=ici", "--timeline",
                                    "--critical-path", "--log-commands"});
  ASSERT_EQ(run.status, 0) << run.err;
  options_.wave_signals = {"core0", "ici"};
  options_.checks = options_.timeline = options_.critical_path = options_.log_commands = true;
  BuildTorus();
  RunHost([&] {
    for (const char* job : {"jobs/job1", "jobs/job2"}) {
      wait(1234.5, SC_NS);
      LoadAll(ring);
      StartAll();
      EXPECT_EQ(ExpectSums(ring, SumOfRun()), Report("run").at("cycles").as_int64());
      EXPECT_EQ(boost::json::serialize(Report(job)), boost::json::serialize(Report("run")));
      for (const char* file : {"commands.log", "wave.vcd"}) {
        EXPECT_TRUE(ContentsOf(folder_.path() / job / file) ==
                    ContentsOf(folder_.path() / "run" / file))
            << job << file;
      }
      // Its packets are in the order in which the kernel ran the blocks.
      EXPECT_EQ(fs::file_size(folder_.path() / job / "timeline.pftrace"),
                fs::file_size(folder_.path() / "run/timeline.pftrace"));
    }
  });
}

TEST_F(SliceTest, AWaveformShowsTheHostsAccessesAndCopies) {
  options_.wave_signals = {"sockets.*.address"};
  Board board("board", options_);
  EXPECT_TRUE(board.device.Load(Assemble("sync tpu.wait, 0, 1")));
  RunHost([&] {
    board.Write(host::kControl, host::kStart);
    wait(10, SC_NS);  // The waveform begins with the job.
    board.SetCopy(0x5000, kHbmBase + 0x300, 64);
    EXPECT_EQ(board.Command(host::kCopyToChip), host::kRunning | host::kCopied);
    board.Write(host::kDoorbell, host::SignalWord(0, 1));
    EXPECT_EQ(board.AwaitInterrupt(), host::kExited);
  });
  const std::string vcd = ContentsOf(folder_.path() / "jobs/job1/wave.vcd");
  for (const uint64_t address : {uint64_t{0x5000}, kHbmBase + 0x300, host::kDoorbell}) {
    EXPECT_THAT(vcd, HasSubstr(fmt::format("b{:b} ", address)));
  }
}

TEST_F(SliceTest, ChipsMayStartOneAfterTheOtherAndAgain) {
  const Firmware ring = Ring();
  ASSERT_EQ(Run(ring).status, 0);
  options_.checks = true;
  BuildTorus();
  std::vector<std::function<void()>> hosts;
  for (Board& board : boards_) {
    hosts.emplace_back([&, chip = hosts.size()] {
      if (chip == 0) LoadAll(ring);
      wait(1 + 3.0 * chip, SC_US);
      EXPECT_EQ(board.Command(host::kStart), host::kExited) << board.device.failure_message();
    });
  }
  RunHosts(hosts);
  RunHost([&] {
    StartAll();
    EXPECT_EQ(ExpectSums(ring, SumOfRun()), Report("run").at("cycles").as_int64());
  });
  EXPECT_GT(Report("jobs/job1").at("cycles").as_int64(),
            Report("jobs/job2").at("cycles").as_int64());
}

TEST_F(SliceTest, OneChipMayRunAgainWhileAnotherStays) {
  const Firmware stays = Assemble("sync tpu.wait, 0, 1");
  const Firmware matmul = Matmul();
  options_.checks = true;
  const Slice slice("2x1", options_);
  Device left("left", slice, 0);
  Device right("right", slice, 1);
  left.ici_out(Side::kXPlus).bind(right.ici_in(Side::kXMinus));
  right.ici_out(Side::kXMinus).bind(left.ici_in(Side::kXPlus));
  EXPECT_THROW(left.ici_out(Side::kYPlus), std::logic_error);
  Board worker("worker", left);
  Board waiter("waiter", right);
  RunHost([&] {
    EXPECT_TRUE(right.Load(stays) && left.Load(matmul));
    waiter.Write(host::kControl, host::kStart);
    const uint64_t cycles = RunMatmul(worker, matmul);
    EXPECT_EQ(RunMatmul(worker, matmul), cycles);
    waiter.Write(host::kDoorbell, host::SignalWord(0, 1));
    EXPECT_EQ(waiter.AwaitInterrupt(), host::kExited) << right.failure_message();
  });
  EXPECT_FALSE(fs::exists(folder_.path() / "jobs/job2"));
}

TEST_F(SliceTest, APlantedRaceBetweenChipsIsReportedAsByRun) {
  // The vector unit no longer waits for the neighbour's part to land.
  const Firmware racy = Ring("tpu.wait s5, s7, s9");
  const std::string message = Run(racy).err;
  options_.checks = true;
  BuildTorus();
  RunHost([&] {
    wait(7, SC_US);
    LoadAll(racy);
    StartAll();
    for (Board& board : boards_) {
      EXPECT_EQ(board.AwaitInterrupt(), host::kFailed);
      EXPECT_EQ(static_cast<uint32_t>(Fault(board, TPUVP_REG_FAULT_CAUSE)), TPUVP_CAUSE_CHECK);
      EXPECT_EQ(board.device.failure_message() + "\n", message);
    }
  });
  EXPECT_THAT(message,
              AllOf(HasSubstr("race on VMEM"), HasSubstr("ring.s:"), HasSubstr(" of chip ")));
  EXPECT_EQ(Report("jobs/job1").at("failure"), Report("run").at("failure"));
}

TEST_F(SliceTest, ChecksRememberWhatTheHostAndEarlierJobsWrote) {
  const Firmware reads = Assemble(R"(
      sync tpu.wait, 0, 2; copy QUEUE_DMA0, load; join QUEUE_DMA0, 1
      .data; .balign 8; load: .tpu.dma source=HBM_BASE, destination=VMEM_BASE, row_bytes=16)");
  options_.checks = true;
  options_.recorded_jobs = {2};
  Board board("board", options_);
  RunHost([&] {
    for (int job = 1; job <= 3; ++job) {
      EXPECT_TRUE(board.device.Load(reads));
      if (job < 3) board.Write(kHbmBase + 8 * (job - 1), 0);
      board.Write(host::kDoorbell, host::SignalWord(0, 2));
      wait(job - 1, SC_US);
      EXPECT_EQ(board.Command(host::kStart), job == 1 ? host::kFailed : host::kExited);
      EXPECT_EQ(board.device.failure_message().find("uninitialised read") != std::string::npos,
                job == 1);
      EXPECT_EQ(fs::exists(folder_.path() / fmt::format("jobs/job{}/report.json", job)), job == 2);
    }
  });
}

TEST_F(SliceTest, GdbStopsInEveryChipAndChangesNoCycle) {
  const Firmware ring = Ring();
  ASSERT_EQ(Run(ring).status, 0);
  options_.gdb = LoopbackServer(0).port();
  BuildTorus();
  // GDB tries again until the job listens.
  const fs::path script = folder_.Write("commands.gdb", fmt::format(R"(
      set tcp connect-timeout 100
      target remote 127.0.0.1:{}
      break gather
      continue
      printf "thread %d, %d steps to go\n", $_thread, $s10
      continue
      continue
      continue
      printf "thread %d at last\n", $_thread
      stepi
      monitor reset
      delete
      continue)",
                                                                    *options_.gdb));
  auto gdb = std::async(std::launch::async, [&] {
    return RunTool({"gdb-multiarch", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-x",
                    script, ring.path()});
  });
  RunHost([&] {
    wait(3, SC_US);
    LoadAll(ring);
    StartAll();
    EXPECT_EQ(ExpectSums(ring, SumOfRun()), Report("run").at("cycles").as_int64());
  });
  const ToolResult session = gdb.get();
  EXPECT_THAT(session.out + session.err,
              AllOf(HasSubstr("hit Breakpoint 1, gather () at"),
                    HasSubstr("thread 1, 3 steps to go"), HasSubstr("thread 4 at last"),
                    HasSubstr("only its host can reset"), HasSubstr("exited normally")));
}

TEST_F(SliceTest, AResetCutsTheJobOffAndLeavesNoTraceInTheNext) {
  const Firmware ring = Ring();
  ASSERT_EQ(Run(ring).status, 0);
  const int64_t cycles = Report("run").at("cycles").as_int64();
  options_.recorded_jobs = {1};
  BuildTorus();
  RunHost([&] {
    for (int part = 1; part < 8; ++part) {
      LoadAll(ring);
      StartAll();
      wait(boards_.front().device.clock_period() * (static_cast<double>(cycles) * part / 9));
      boards_.back().PulseReset();
      EXPECT_EQ(boards_.front().Read(host::kStatus), host::kFailed);
      EXPECT_EQ(boards_.front().device.failure_message(), "chip 3 was reset while it ran");
      LoadAll(ring);
      StartAll();
      EXPECT_EQ(ExpectSums(ring, SumOfRun()), cycles);
    }
  });
  EXPECT_EQ(Report("jobs/job1").at("status"), "interrupted");
}

TEST_F(SliceTest, EndJobExplainsADeadlockAndWritesItsFiles) {
  const Firmware ring = Ring();
  options_.vcd = true;
  BuildTorus();
  RunHost([&] {
    LoadAll(ring);
    boards_.front().Write(host::kControl, host::kStart);
  });
  Device& device = boards_.front().device;
  const std::string explanation = device.ExplainDeadlock();
  EXPECT_THAT(explanation, AllOf(HasSubstr("deadlock"), HasSubstr("ring.s:")));
  device.EndJob();
  EXPECT_EQ(device.failure_message(), explanation);
  EXPECT_EQ(Report("jobs/job1").at("status"), "failed");
  EXPECT_TRUE(fs::exists(folder_.path() / "jobs/job1/wave.vcd"));
}

TEST_F(SliceTest, BadOptionsAreRefusedOrFailTheJob) {
  DeviceOptions no_folder;
  no_folder.html = true;
  EXPECT_THROW(Slice("1x1", no_folder), std::runtime_error);
  EXPECT_THROW(Slice("2x", {}), std::runtime_error);
  DeviceOptions odd_bursts;
  odd_bursts.hbm_burst_bytes = 48;
  EXPECT_THROW(Slice("1x1", odd_bursts), std::runtime_error);

  options_.wave_chips = "5";
  Board board("board", options_);
  EXPECT_FALSE(board.device.Load(Ring()));
  EXPECT_THAT(board.device.failure_message(), HasSubstr("was built for the topology 2x2"));
  EXPECT_TRUE(board.device.Load(Assemble("nop")));
  RunHost([&] { EXPECT_EQ(board.Command(host::kStart), host::kFailed); });
  EXPECT_THAT(board.device.failure_message(), HasSubstr("wave-chips"));
}

TEST_F(SliceTest, ALinkToTheWrongChipFailsTheJob) {
  const Firmware ring = Ring();
  std::vector<std::pair<tlm::tlm_initiator_socket<>*, tlm::tlm_target_socket<>*>> links;
  BuildTorus([&](int, Side, auto& from, auto& to) { links.emplace_back(&from, &to); });
  for (size_t i = 0; i < links.size(); ++i)
    links[i].first->bind(*links[(i + 1) % links.size()].second);
  RunHost([&] {
    LoadAll(ring);
    StartAll();
    EXPECT_EQ(boards_.front().AwaitInterrupt(), host::kFailed);
  });
  EXPECT_THAT(boards_.front().device.failure_message(), HasSubstr("takes only what chip"));
}

// A user's link, which passes on a copy of each transaction as it answers it.
struct Cable : sc_core::sc_module {
  Cable(const sc_core::sc_module_name& name, TargetStyle style, tlm::tlm_initiator_socket<>& from,
        tlm::tlm_target_socket<>& to)
      : sc_module(name), near("near", style, from) {
    far.bind(to);
    near.serve = [this](tlm::tlm_generic_payload& payload) {
      if (payload.get_address() == kIciData) data_bytes += payload.get_data_length();
      std::vector<uint8_t> data(payload.get_data_length());
      tlm::tlm_generic_payload copy;
      copy.set_data_ptr(data.data());
      copy.deep_copy_from(payload);
      sc_time delay = near.latency;
      far->b_transport(copy, delay);
      return copy.is_response_ok();
    };
  }

  PhasedTarget near;
  tlm_utils::simple_initiator_socket<Cable> far{"far"};
  uint64_t data_bytes = 0;
};

class LinksOfStyle : public SliceTest, public testing::WithParamInterface<TargetStyle> {};

TEST_P(LinksOfStyle, CarryTheSameBitsByTheBaseProtocolInTheirOwnTime) {
  const Firmware ring = Ring();
  ASSERT_EQ(Run(ring, {"--set=ici.granule_bytes=2048"}).status, 0);
  options_.overrides = {"ici.granule_bytes=2048"};
  options_.checks = true;
  std::list<Cable> cables;
  BuildTorus([&](int, Side, auto& from, auto& to) {
    cables.emplace_back(sc_core::sc_gen_unique_name("cable"), GetParam(), from, to);
  });
  RunHost([&] {
    LoadAll(ring);
    StartAll();
    // Each of the six steps crosses one cable, which adds at least 100 ns, or 150 cycles.
    EXPECT_GE(ExpectSums(ring, SumOfRun()), Report("run").at("cycles").as_int64() + 6 * 150);
  });
  uint64_t data_bytes = 0;
  for (const Cable& cable : cables) data_bytes += cable.data_bytes;
  EXPECT_EQ(data_bytes, 6 * kRowBytes);
}

INSTANTIATE_TEST_SUITE_P(, LinksOfStyle, testing::ValuesIn(kTargetStyles));

}  // namespace
}  // namespace tpuvp
