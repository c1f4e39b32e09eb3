#include <gmock/gmock.h>

#include <boost/json/parse.hpp>
#include <boost/json/value.hpp>

#include "platform/run/tensors/npy.h"
#include "platform/run/tensors/random_tensor.h"
#include "tests/harness/files.h"
#include "tests/harness/process.h"

namespace tpuvp {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

constexpr char kExit[] = "  li a0, 0\n  li a7, 93\n  ecall\n";

// y = x on each chip, by way of VMEM. x has a row for each of ROWS chips.
constexpr char kCopy[] = R"(
  .ifndef ROWS
  .equ ROWS, 1
  .endif
  .tpu.argument name="x", address=x, type=bf16, shape=[ROWS, 4], sharding=[[0], []]
  .tpu.result name="y", address=y, type=bf16, shape=[ROWS, 4], sharding=[[0], []]
  .tpu.dump name="staged", address=VMEM_BASE, type=bf16, shape=[4]
  .tpu.region id=1, name="copy \"x\"", kind="layer"
  .section .hbm.bss
x: .zero 8
y: .zero 8
  .data
  .balign 8
in: .tpu.dma source=x, destination=VMEM_BASE, row_bytes=8, done_semaphore=1
out: .tpu.dma source=VMEM_BASE, destination=y, row_bytes=8, done_semaphore=1
  .text
  .globl _start
_start:
  li t0, QUEUE_DMA0
  li t1, 1
  csrw region, t1
  .irp copy, in, out
  la t2, \copy
  tpu.dma t0, t2
  tpu.wait zero, t1, t1
  .endr
  .ifdef FAULT
  .word 0
  .endif
)";

class CommandLineTest : public testing::Test {
 protected:
  ToolResult Run(const fs::path& input, std::vector<std::string> options = {}) const {
    options.insert(options.begin(), {"run", input, "--out", out_});
    return RunTpuvp(options);
  }

  // What it says when it exits with that status.
  static std::string Complaint(int status, const ToolResult& result) {
    return result.status == status ? result.err : "exit " + std::to_string(result.status);
  }

  boost::json::value Reported(std::string_view pointer) const {
    return boost::json::parse(ContentsOf(out_ / "report.json")).at_pointer(pointer);
  }

  fs::path Program(const std::string& text) const { return folder_.Write("p.s", text + kExit); }
  fs::path Scenario(const std::string& text) const {
    return folder_.Write("s.toml", "program = 'copy.s'\n" + text);
  }

  fs::path RandomFile(const Shape& shape) const {
    const fs::path path = folder_.path() / "x.npy";
    WriteNpy(path, RandomTensor(ElementType::kBf16, shape, {}, "test", 1));
    return path;
  }

  const ScratchFolder folder_;
  const fs::path out_ = folder_.path() / "out";
  const fs::path copy_ = folder_.Write("copy.s", std::string(kCopy) + kExit);
};

TEST_F(CommandLineTest, ExplainsItself) {
  EXPECT_THAT(RunTpuvp({"--version"}).out, testing::MatchesRegex("tpuvp [0-9.]+\n"));
  for (const char* command : {"run", "asm", "disasm", "chips", "sdk"}) {
    EXPECT_THAT(RunTpuvp({"--help"}).out, HasSubstr(command));
    EXPECT_THAT(RunTpuvp({command, "--help"}).out, HasSubstr("Examples:"));
  }
  EXPECT_THAT(Complaint(2, RunTpuvp({"rnu"})), HasSubstr("did you mean 'run'?"));
  EXPECT_THAT(Complaint(2, RunTpuvp({"run"})), HasSubstr("INPUT is missing"));
  EXPECT_THAT(Complaint(2, Run(copy_, {"--timing_only"})), HasSubstr("mean '--timing-only'?"));
  EXPECT_THAT(Complaint(2, Run(copy_, {"--max-cycles=-1"})), HasSubstr("whole number"));
  EXPECT_THAT(Complaint(2, Run(copy_, {"--out", "again"})), HasSubstr("more than once"));
}

TEST_F(CommandLineTest, ShardsAnArgumentAndGathersTheResult) {
  const fs::path x = RandomFile({6, 4});
  for (const std::string& input : {x.string(), "x=" + x.string()}) {
    ASSERT_EQ(Run(copy_, {"--topology", "2x3", "-D", "ROWS=6", "--input", input}).status, 0);
    EXPECT_EQ(ContentsOf(out_ / "result0.npy"), ContentsOf(x));
  }
  EXPECT_EQ(Reported("/memories/hbm/read_bytes"), 48);
  EXPECT_EQ(Reported("/units/dma/commands"), 12);
  EXPECT_EQ(Reported("/links/count"), 14);
  EXPECT_EQ(Reported("/layers/0/name"), "copy \"x\"");
  EXPECT_DOUBLE_EQ(Reported("/time_us").as_double(), Reported("/cycles").as_int64() / 1500.0);
}

TEST_F(CommandLineTest, SaysWhenAnArgumentIsRandomAndRepeatsItself) {
  EXPECT_THAT(Run(copy_).out, HasSubstr("x bf16[1, 4] was not given, so it is seeded random"));
  const std::string first = ContentsOf(out_ / "result0.npy") + ContentsOf(out_ / "report.json");
  Run(copy_);
  EXPECT_EQ(ContentsOf(out_ / "result0.npy") + ContentsOf(out_ / "report.json"), first);
}

TEST_F(CommandLineTest, AnElfAPrintedChipAndTimingOnlyGiveTheSameCycles) {
  ASSERT_EQ(Run(copy_, {"--chip", "v6e"}).status, 0);
  const boost::json::value cycles = Reported("/cycles");
  ASSERT_EQ(RunTpuvp({"asm", copy_}).status, 0);
  const fs::path elf = folder_.path() / "copy.elf";
  EXPECT_THAT(RunTpuvp({"disasm", elf}).out, HasSubstr("tpu.dma"));
  const fs::path chip = folder_.Write("chip.toml", RunTpuvp({"chips", "v6e"}).out);
  ASSERT_EQ(Run(elf, {"--chip", chip, "--timing-only"}).status, 0);
  EXPECT_EQ(Reported("/cycles"), cycles);
  EXPECT_FALSE(fs::exists(out_ / "result0.npy"));

  const std::string report = ContentsOf(out_ / "report.json");
  fs::rename(out_ / "report.json", folder_.path() / "kept.json");
  ASSERT_EQ(Run(elf, {"--chip", folder_.path() / "kept.json", "--timing-only"}).status, 0);
  EXPECT_EQ(ContentsOf(out_ / "report.json"), report);
}

TEST_F(CommandLineTest, AReportsChipOutranksTheScenariosSettings) {
  const auto scenario = Scenario("set.core.launch_ns = 100");
  ASSERT_EQ(Run(scenario, {"--set", "core.launch_ns=5000"}).status, 0);
  const boost::json::value cycles = Reported("/cycles");
  fs::rename(out_ / "report.json", folder_.path() / "kept.json");
  ASSERT_EQ(Run(scenario, {"--chip", folder_.path() / "kept.json"}).status, 0);
  EXPECT_EQ(Reported("/cycles"), cycles);
}

TEST_F(CommandLineTest, RefusesAnEmptyValue) {
  EXPECT_THAT(Complaint(2, RunTpuvp({"run", copy_, "--out", ""})), HasSubstr("--out is empty"));
}

TEST_F(CommandLineTest, RefusesArgumentsThatDoNotMatch) {
  const std::string x = RandomFile({1, 4});
  EXPECT_THAT(Complaint(2, Run(copy_, {"--input", x, "--input", x})), HasSubstr("x bf16[1, 4]"));
  EXPECT_THAT(Complaint(2, Run(copy_, {"--input", "w=" + x})), HasSubstr("no argument is named"));
  EXPECT_THAT(Complaint(2, Run(copy_, {"--input", x, "-DROWS=2"})), HasSubstr("has shape [1, 4]"));
  EXPECT_THAT(Complaint(2, Run(copy_, {"--topology", "2x2"})), HasSubstr("evenly over 4 chips"));
}

TEST_F(CommandLineTest, RefusesAProgramBuiltForOtherChips) {
  const auto complaint = [&](const std::string& line, const std::vector<std::string>& options) {
    return Complaint(2, Run(Program(line + "\n_start:\n"), options));
  };
  EXPECT_THAT(complaint(R"(.tpu.require key="mxu.rows", value="128")", {"--chip", "v6e"}),
              AllOf(HasSubstr("p.s: "), HasSubstr("needs mxu.rows = 128, not 256")));
  EXPECT_THAT(complaint(".tpu.torus shape=[2, 2]", {"--topology", "4x1"}),
              HasSubstr("2x2, not 4x1"));
  EXPECT_THAT(complaint(R"(.tpu.needs_values reason="it branches")", {"--timing-only"}),
              HasSubstr("it branches"));
  EXPECT_THAT(complaint(R"(.tpu.result name="y", address=HBM_BASE, type=f32, shape=[1 << 33])", {}),
              HasSubstr("does not fit the 17179869184 bytes of HBM"));
  EXPECT_THAT(complaint(".bss\n.zero 1 << 26\n.text", {}), HasSubstr("too large"));

  ASSERT_EQ(Run(Program(".tpu.torus shape=[2, 2]\n_start:\n")).status, 0);
  EXPECT_EQ(Reported("/topology/chips"), 4);
}

TEST_F(CommandLineTest, BadInputKeepsOldResultsAndAFaultReplacesThem) {
  ASSERT_EQ(Run(copy_).status, 0);
  EXPECT_EQ(Run(copy_, {"--input", "absent.npy", "--vcd"}).status, 2);
  EXPECT_EQ(Reported("/status"), "ok");
  EXPECT_TRUE(fs::exists(out_ / "result0.npy"));

  const fs::path x = RandomFile({1, 4});
  EXPECT_THAT(Complaint(1, Run(copy_, {"-DFAULT", "--vcd", "--input", x})),
              HasSubstr("copy.s:28: chip 0 core 0"));
  EXPECT_EQ(Reported("/failure/kind"), "fault");
  EXPECT_FALSE(fs::exists(out_ / "result0.npy"));
  EXPECT_EQ(ReadNpy(out_ / "dump0.npy", ElementType::kF32, {4}, "").bytes,
            ReadNpy(x, ElementType::kF32, {1, 4}, "").bytes);
  EXPECT_EQ(RunTool({"vcd2fst", out_ / "wave.vcd", out_ / "wave.fst"}).status, 0);
}

TEST_F(CommandLineTest, AFileThatCannotBeWrittenWholeIsAnError) {
  ASSERT_EQ(RunTpuvp({"asm", copy_}).status, 0);
  // A limit on the size of files fails a write just as a full disk does.
  const ToolResult run = RunTool({"prlimit", "--fsize=1000", BuildFolder() / "tpuvp", "run",
                                  folder_.path() / "copy.elf", "--out", out_});
  EXPECT_THAT(Complaint(2, run), HasSubstr("report.json: cannot write it"));
  EXPECT_FALSE(fs::exists(out_ / "report.json"));
  EXPECT_THAT(Complaint(2, RunTpuvp({"run", copy_, "--out", copy_})), HasSubstr("cannot write"));
  EXPECT_THAT(Complaint(2, RunTpuvp({"asm", copy_, "-o", copy_})), HasSubstr("is the input"));
}

TEST_F(CommandLineTest, AnInterruptLeavesAReportThatSaysSo) {
  const fs::path endless = Program(R"(
text: .ascii "running\n"
_start:
  li a0, 1
  la a1, text
  li a2, 8
  li a7, 64
  ecall
1: j 1b
)");
  // The line that it prints shows that the run has begun.
  const ToolResult run =
      RunTool({"bash", "-c",
               R"(coproc { exec env --default-signal=INT "$@" -q; }; pid=$COPROC_PID
          read -r <&"${COPROC[0]}"; kill -INT $pid; wait $pid)",
               "bash", BuildFolder() / "tpuvp", "run", endless, "--out", out_});
  EXPECT_EQ(run.status, 130);
  EXPECT_EQ(Reported("/status"), "interrupted");
}

TEST_F(CommandLineTest, LinesOfDifferentCoresDoNotMix) {
  const fs::path program = Program(R"(
text: .ascii "ab\nc"
_start:
  .rept 2
  li a0, 1
  la a1, text
  li a2, 4
  li a7, 64
  ecall
  .endr
)");
  EXPECT_EQ(Run(program, {"--chip", "v4", "-q"}).out, "ab\nab\ncab\ncab\nc\nc\n");
  EXPECT_THAT(Run(program, {"--tag-output"}).out, StartsWith("[chip 0 core 0 cycle "));
}

TEST_F(CommandLineTest, AScenarioFailsWhenItShould) {
  const auto run = [&](const std::string& expectation,
                       const std::vector<std::string>& options = {}) {
    return Run(Scenario("inputs.x = [1, 2, 3, 4]\n[expect]\n" + expectation), options);
  };
  EXPECT_THAT(run("results.y = { reference = 'x' }").out, HasSubstr("checked  y = x exactly"));
  EXPECT_THAT(Complaint(1, run("results.y = [1, 2, 30, 40]")),
              HasSubstr("s.toml:4: y[0, 2] is 3, expected 30"));
  EXPECT_EQ(Reported("/status"), "wrong");
  EXPECT_THAT(Complaint(1, run("report.cycles = { max = 10 }")), HasSubstr("must be at most 10"));
  EXPECT_EQ(run("report.cycles = { max = 10 }", {"--chip", "v6e"}).status, 0);
  EXPECT_THAT(Complaint(1, run("report.cycle = { max = 10 }")), HasSubstr("mean 'cycles'?"));
  EXPECT_THAT(Complaint(2, run("results.z = 1")), HasSubstr("s.toml:4: no result is named 'z'"));
  EXPECT_THAT(Complaint(1, run("output = 'hello'")), HasSubstr("did not print 'hello'"));
  EXPECT_THAT(Complaint(1, run("failure = 'illegal'")), HasSubstr("did not fail"));
  EXPECT_EQ(run("failure = 'illegal'", {"-DFAULT"}).status, 0);
  EXPECT_EQ(run("failure = 'deadlock'", {"-DFAULT"}).status, 1);
}

TEST_F(CommandLineTest, AReplicatedResultMustAgreeOnEveryChip) {
  const fs::path scenario = Scenario(
      "topology = '2x1'\ndefines.ROWS = 2\ninputs.x = [[1, 2, 3, 4], [1, 2, 9, 4]]\n"
      "expect.results.staged = [1, 2, 3, 4]");
  EXPECT_THAT(Complaint(1, Run(scenario)), HasSubstr("staged[2] is 9 on chip 1, but 3"));
}

// Echoes each request through a ring of two slots, and quits after LIMIT of them.
constexpr char kEcho[] = R"(
  .tpu.argument name="mailbox", address=mailbox, type=i32, shape=[2]
  .tpu.argument name="x", address=x, type=i32, shape=[2, 2], sharding=[[], [0]]
  .tpu.result name="y", address=y, type=i32, shape=[2, 2], sharding=[[], [0]]
  .data
mailbox: .zero 8
x: .zero 8
y: .zero 8
  .text
_start:
  la s0, mailbox
  li s1, 1
  li s2, 0xffffff << 16 | 1
  li s3, 0
  li s4, LIMIT
1:tpu.wait zero, s1, s1
  add t0, s0, s3
  lw t1, 0(t0)
  beqz t1, 2f
  lw t2, 8(t0)
  sw t2, 16(t0)
  tpu.signal zero, s2, s1
  xori s3, s3, 4
  bne t1, s4, 1b
2:
)";

TEST_F(CommandLineTest, TheHostServesAQueueOfRequests) {
  Program(kEcho);
  const fs::path scenario = folder_.Write("s.toml", R"(
program = "p.s"
chip = "v4"
topology = "2x1"
set.core.clock_mhz = 1000
set.host_link = { latency_ns = 976, bandwidth_gb_s = 0.03125, packet_header_bytes = 28 }
defines.LIMIT = 99
expect.results.y = { reference = "x" }
[host]
requests = 5
doorbell = 1
mailbox = "mailbox"
sends = ["x"]
receives = ["y"]
interval_ns = 10000
)");
  const ToolResult run = Run(scenario);
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.out, HasSubstr("y i32[5, 2]"));
  // A shard's 4 bytes and their header take 1024 ns, so a trip takes 2 us. No request queues, so
  // each takes two trips and its service. The last arrives at 40 us.
  const double service_us = Reported("/host/service_us/max").as_double();
  EXPECT_LT(service_us, 0.05);
  EXPECT_NEAR(Reported("/host/latency_us/max").as_double(), 4 + service_us, 1e-9);
  EXPECT_NEAR(Reported("/time_us").as_double(), 42, 0.1);

  const boost::json::value cycles = Reported("/cycles");
  ASSERT_EQ(Run(scenario, {"--timing-only", "--quantum=1"}).status, 0);
  EXPECT_EQ(Reported("/cycles"), cycles);
  EXPECT_THAT(Complaint(1, Run(scenario, {"-DLIMIT=3", "--no-checks"})),
              HasSubstr("answered 3 of 5 requests"));
}

TEST_F(CommandLineTest, FilesDependOnNeitherQuantumNorBuildOrder) {
  const auto files = [&](const std::string& option) {
    const ToolResult run = Run(copy_, {"--topology=2x2", "-DROWS=4", "--vcd", option});
    EXPECT_THAT(run.out, HasSubstr("wave.vcd"));
    return ContentsOf(out_ / "wave.vcd") + ContentsOf(out_ / "report.json");
  };
  const std::string first = files("--quantum=1");
  EXPECT_TRUE(files("--quantum=1e6") == first);
  EXPECT_TRUE(files("--reverse-build-order") == first);
}

TEST_F(CommandLineTest, APodsReportStaysSmall) {
  ASSERT_EQ(
      Run(Program("_start:\n"), {"--chip", "v4", "--topology", "8x8x8", "--timing-only"}).status,
      0);
  EXPECT_EQ(Reported("/links/count"), 6 * 512);
  EXPECT_LT(fs::file_size(out_ / "report.json"), (32 << 10) + 32 * 6 * 512);
}

}  // namespace
}  // namespace tpuvp
