#include <gmock/gmock.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <boost/json/value.hpp>
#include <regex>
#include <set>

#include "tests/harness/files.h"
#include "tests/harness/process.h"
#include "tests/traces/read_back/read_back.h"

namespace tpuvp {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;
using testing::Not;
using Words = std::vector<std::string>;

constexpr char kRagged[] = "matmul/ragged.toml";
constexpr char kSmall[] = "matmul/wavefront.toml";
constexpr char kSharded[] = "network/data_parallel.toml";
constexpr uint64_t kCyclePs = 1000;

constexpr char kEndless[] = R"(
text: .ascii "running\n"
_start:
  li a0, 1
  la a1, text
  li a2, 8
  li a7, 64
  ecall
1: j 1b
)";

// The comments are the numbers of their lines.
constexpr char kTwoChips[] = R"(
  .tpu.semaphore LANDED, 4, 2
  .data
  .balign 8
load: .tpu.dma source=HBM_BASE+64, destination=VMEM_BASE, row_bytes=4096, done_semaphore=9
send: .tpu.dma source=VMEM_BASE, destination=HBM_BASE, row_bytes=1024, rank=1, count=[4], source_stride=[1024], destination_stride=[8192], peer=2, arrival_semaphore=LANDED+1
  .text
_start:
  li t0, QUEUE_DMA0; li t1, 1; li t2, 9; li t3, LANDED + 1; li t4, QUEUE_MXU0; li t5, 2
  csrr a0, chip_id
  bnez a0, receive
  la a0, load; tpu.dma t0, a0  # 12
  tpu.wait t0, t2, t1  # 13
  la a0, send; tpu.dma t0, a0  # 14
  tpu.signal t0, t5, t1  # 15
  tpu.wait zero, t5, t1  # 16
  j finish
receive:
  tpu.wait t4, t3, t1  # 19
finish:
  li a0, 0; li a7, 93; ecall
)";

constexpr char kTimer[] = R"(
_start:
  la t0, handler; csrw mtvec, t0
  li s1, 0x2004000; li t0, 5000; sd t0, 0(s1)
  li t0, 0x80; csrw mie, t0; csrsi mstatus, 8
  wfi  # 6
  csrw mtvec, zero  # 7
  li a0, 0; li a7, 93; ecall
handler:
  li s2, -1; sd s2, 0(s1)
  mret
)";

class WavesTest : public testing::Test {
 protected:
  Words Command(const fs::path& input, const Words& options) const {
    Words words = {
        BuildFolder() / "tpuvp",    "run", SourceFolder() / "scenarios" / input, "--out", out_,
        "--set=core.clock_mhz=1000"};
    words.insert(words.end(), options.begin(), options.end());
    return words;
  }

  // The summary.
  std::string Run(const fs::path& input, const Words& options) const {
    const ToolResult run = RunTool(Command(input, options));
    EXPECT_EQ(run.status, 0) << run.err;
    EXPECT_THAT(run.out, Not(HasSubstr("differs")));
    return run.out;
  }

  // The script has the command in "$@".
  ToolResult RunInShell(const std::string& script, const fs::path& input,
                        const Words& options) const {
    Words words = Command(input, options);
    words.insert(words.begin(), {"bash", "-c", script, "bash"});
    return RunTool(words);
  }

  Changes Trace(const fs::path& input, const Words& options) const {
    Run(input, options);
    return ReadBack(out_ / "wave.vcd");
  }

  boost::json::value Report() const { return boost::json::parse(ContentsOf(out_ / "report.json")); }

  Words Files() const {
    std::set<std::string> names;
    for (const auto& file : fs::directory_iterator(out_)) names.insert(file.path().filename());
    names.erase(".tpuvp-files");
    return {names.begin(), names.end()};
  }

  const ScratchFolder folder_;
  const fs::path out_ = folder_.path() / "out";
};

const std::string& ValueAt(const Changes& changes, const std::string& path, uint64_t cycle) {
  return std::prev(changes.at(path).upper_bound(cycle * kCyclePs))->second;
}

// Those that a signal takes in turn, with their spaces.
Words ValuesOf(const Changes& changes, const std::string& path) {
  Words values;
  for (const auto& [time, value] : changes.at("tpu." + path)) {
    values.push_back(std::regex_replace(value, std::regex(R"(\\040)"), " "));
  }
  return values;
}

uint64_t CycleOfChange(const Changes& changes, const std::string& path, int index) {
  return std::next(changes.at("tpu." + path).begin(), index)->first / kCyclePs;
}

// Summed over the units whose path has `unit` in it.
int64_t CyclesIn(const Changes& changes, const std::string& unit, const std::string& state) {
  const uint64_t end = changes.at("tpu.cycle").rbegin()->first;
  uint64_t total_ps = 0;
  for (const auto& [path, values] : changes) {
    if (path.find(unit) == std::string::npos || fs::path(path).extension() != ".state") continue;
    for (auto value = values.begin(); value != values.end(); ++value) {
      const uint64_t until = std::next(value) == values.end() ? end : std::next(value)->first;
      if (value->second == state) total_ps += until - value->first;
    }
  }
  return static_cast<int64_t>(total_ps / kCyclePs);
}

void ExpectTimesOfReport(const Changes& changes, const boost::json::value& report) {
  for (const std::string state : {"busy", "stalled"}) {
    for (const auto& [kind, unit] : report.at("units").as_object()) {
      EXPECT_EQ(CyclesIn(changes, '.' + std::string(kind), state),
                unit.at(state + "_cycles").as_int64())
          << kind << ' ' << state;
    }
  }
  EXPECT_EQ(CyclesIn(changes, ".ici.", "busy"), report.at("links").at("busy_cycles").as_int64());
}

TEST_F(WavesTest, EachUnitIsBusyForAsLongAsTheReportSays) {
  const Changes changes = Trace(kSharded, {"--vcd"});
  const boost::json::value report = Report();
  ExpectTimesOfReport(changes, report);
  ASSERT_EQ(report.at("cores").as_array().size(), 4);
  for (size_t chip = 0; chip < 4; ++chip) {
    for (const auto& [name, queue] : report.at("cores").at(chip).at("queues").as_object()) {
      const std::string path = "chip" + std::to_string(chip) + ".core0." + std::string(name) + '.';
      EXPECT_EQ(CyclesIn(changes, path, "busy"), queue.at("busy_cycles").as_int64()) << path;
    }
  }
  EXPECT_GT(CyclesIn(changes, ".mxu", "busy"), 0);
  EXPECT_GT(CyclesIn(changes, ".ici.", "busy"), 0);
}

TEST_F(WavesTest, EachStallOfTheScalarCoreHasItsReason) {
  const Changes changes = Trace(kRagged, {"--vcd", "--timing-only"});
  std::set<std::string> reasons;
  for (const auto& [time, state] : changes.at("tpu.chip0.core0.scalar.state")) {
    const std::string& reason = ValueAt(changes, "tpu.chip0.core0.scalar.wait", time / kCyclePs);
    if (state == "stalled") reasons.insert(reason.substr(0, reason.find('\\')));
  }
  EXPECT_THAT(reasons, AllOf(Contains("queue_full"), Contains("wait"), Not(Contains("-"))));
}

TEST_F(WavesTest, AWaitNamesItsSemaphoreItsLineAndWhoSignalled) {
  const Changes changes =
      Trace(folder_.Write("two.s", kTwoChips), {"--vcd", "--topology=2x1", "--no-checks"});
  EXPECT_THAT(ValuesOf(changes, "chip0.core0.dma0.wait"),
              ElementsAre("-", "wait s9 at two.s:13, from dma0 at two.s:12", "-"));
  EXPECT_THAT(ValuesOf(changes, "chip0.core0.scalar.wait"),
              Contains("wait s2 at two.s:16, from dma0 at two.s:15"));
  EXPECT_THAT(
      ValuesOf(changes, "chip1.core0.mxu0.wait"),
      ElementsAre("-", "wait LANDED[1] at two.s:19, from chip0.core0.dma0 at two.s:14", "-"));
  for (const int change : {1, 2}) {
    EXPECT_EQ(CycleOfChange(changes, "chip1.core0.mxu0.wait", change),
              CycleOfChange(changes, "chip1.core0.mxu0.state", change));
  }
  EXPECT_THAT(ValuesOf(changes, "chip0.core0.dma0.line"),
              ElementsAre("-", "two.s:12", "-", "two.s:14", "-"));
  EXPECT_THAT(ValuesOf(changes, "chip1.core0.scalar.function"),
              ElementsAre("-", "_start", "receive", "finish"));
  EXPECT_THAT(changes, Each(Key(Not(testing::ContainsRegex("sockets|registers|csrs")))));
}

TEST_F(WavesTest, TheLastCycleOfADeadlockShowsItsWaits) {
  const fs::path program = folder_.Write("stuck.s", "li t0, 3; li t1, 2\ntpu.wait zero, t0, t1\n");
  EXPECT_EQ(RunTool(Command(program, {"--vcd"})).status, 1);
  EXPECT_THAT(ValuesOf(ReadBack(out_ / "wave.vcd"), "chip0.core0.scalar.wait"),
              ElementsAre("-", "wait 2 x s3 at stuck.s:2, unfinished"));
}

TEST_F(WavesTest, FirmwareInCShowsItsOwnNames) {
  const Changes changes = Trace("tutorial/serial.toml", {"--vcd", "--timing-only"});
  EXPECT_THAT(ValuesOf(changes, "chip0.core0.scalar.wait"),
              Contains("wait done at serial.c:11, from vector at serial.c:11"));
  EXPECT_THAT(ValuesOf(changes, "chip0.core0.scalar.function"), Contains("main"));
  EXPECT_THAT(ValuesOf(changes, "chip0.core0.vector.line"), Contains("serial.c:10"));
  EXPECT_THAT(ContentsOf(out_ / "wave.gtkw"),
              testing::ContainsRegex("[{]core0 done[}] tpu.chip0.core0.semaphores.s[0-9]"));
}

TEST_F(WavesTest, ACompiledModelsSemaphoresAreNamedAfterTheirQueues) {
  const Changes changes =
      Trace("network/tensor_parallel.mlir",
            {"--wave-signals=wait", "--timing-only", "--chip=v5p", "--topology=2x2x2"});
  const std::regex wire(
      R"(wait (\d+ x )?(other_)?([a-z0-9]+)_to_([a-z0-9]+)(_\d+)? at .*, from (.*) at .*)");
  std::set<std::string> kinds;
  for (const std::string queue : {"scalar", "mxu0", "vector", "dma0", "dma1", "dma2", "dma3"}) {
    if (changes.count("tpu.chip0.core0." + queue + ".wait") == 0) continue;
    for (const std::string& text : ValuesOf(changes, "chip0.core0." + queue + ".wait")) {
      std::smatch parts;
      if (std::regex_match(text, parts, wire)) {
        EXPECT_EQ(parts[4], queue) << text;
        EXPECT_EQ(parts[6], (parts[2].matched ? "chip0.core1." : "") + parts[3].str()) << text;
        kinds.insert(parts[2].matched ? "other core" : "own core");
      } else if (text.rfind("wait ", 0) == 0) {
        EXPECT_THAT(text, HasSubstr(" collective["));
        kinds.insert("collective");
      }
    }
  }
  EXPECT_THAT(kinds, ElementsAre("collective", "other core", "own core"));
}

TEST_F(WavesTest, TheScalarCoreShowsItsInterruptsAndOnRequestItsRegisters) {
  const Changes changes =
      Trace(folder_.Write("timer.s", kTimer),
            {"--wave-signals=default", "--wave-signals=registers.s2", "--wave-signals=csrs"});
  EXPECT_THAT(ValuesOf(changes, "chip0.core0.scalar.wait"), Contains("wfi at timer.s:6"));
  EXPECT_THAT(ValuesOf(changes, "chip0.core0.scalar.trap"),
              ElementsAre("-", "timer interrupt at timer.s:7", "-"));
  EXPECT_THAT(ValuesOf(changes, "chip0.core0.scalar.function"),
              ElementsAre("-", "_start", "handler", "_start"));
  EXPECT_THAT(ValuesOf(changes, "chip0.core0.scalar.registers.s2"),
              ElementsAre("0", std::to_string(UINT64_MAX)));
  EXPECT_THAT(ValuesOf(changes, "chip0.core0.scalar.csrs.mcause"),
              ElementsAre("0", std::to_string((uint64_t{1} << 63) + 7)));
}

TEST_F(WavesTest, SocketsShowTheTransactionsOfMemoriesAndLinks) {
  const Changes changes =
      Trace(folder_.Write("two.s", kTwoChips),
            {"--wave-signals=sockets", "--wave-signals=dma0.line", "--topology=2x1", "--no-checks",
             "--set=ici.granule_bytes=2048", "--set=ici.packet_payload_bytes=512"});
  const auto hbm = [](uint64_t offset) { return std::to_string((uint64_t{1} << 40) + offset); };
  const auto vmem = [](uint64_t offset) { return std::to_string((uint64_t{1} << 30) + offset); };
  const std::string load = "chip0.hbm.sockets.core0.dma0.";
  EXPECT_THAT(ValuesOf(changes, load + "address"), ElementsAre("0", hbm(64)));
  EXPECT_THAT(ValuesOf(changes, load + "length"), ElementsAre("0", "4096"));
  EXPECT_THAT(ValuesOf(changes, load + "direction"), ElementsAre("none", "read"));
  EXPECT_THAT(ValuesOf(changes, load + "phase"),
              ElementsAre("idle", "transfer", "latency", "idle"));
  EXPECT_EQ(CycleOfChange(changes, load + "phase", 3),
            CycleOfChange(changes, "chip0.core0.dma0.line", 2));
  EXPECT_THAT(ValuesOf(changes, "chip0.core0.vmem.sockets.core0.dma0.direction"),
              ElementsAre("none", "write"));

  // Two granules of two rows each.
  EXPECT_THAT(ValuesOf(changes, "chip0.core0.vmem.sockets.core0.ici_out.address"),
              ElementsAre("0", vmem(0), vmem(2048)));
  for (const std::string socket :
       {"chip0.ici.sockets.x_plus.", "chip1.hbm.sockets.core0.ici_in."}) {
    EXPECT_THAT(ValuesOf(changes, socket + "address"), ElementsAre("0", hbm(0), hbm(16384)));
    EXPECT_THAT(ValuesOf(changes, socket + "length"), ElementsAre("0", "2048"));
    EXPECT_EQ(ValuesOf(changes, socket + "outstanding").back(), "0");
  }
  EXPECT_THAT(ValuesOf(changes, "chip0.ici.sockets.x_plus.peer"), ElementsAre("0", "2"));
}

TEST_F(WavesTest, ManyChipsMakeAValidFile) {
  const Changes changes = Trace(kSmall, {"--vcd", "--topology=16x16", "--timing-only"});
  EXPECT_THAT(changes, Contains(Key("tpu.chip255.core0.scalar.state")));
  ExpectTimesOfReport(changes, Report());
}

TEST_F(WavesTest, TracingChangesNothingInTheReport) {
  Run(kSharded, {});
  const boost::json::value plain = Report();
  for (const Words& options : std::vector<Words>{
           {"--vcd"},
           {"--wave-signals=*"},
           {"--wavefront=chip1.mxu0", "--wavefront-cells=2x2", "--wave-cycles=0:"}}) {
    Run(kSharded, options);
    EXPECT_TRUE(Report() == plain) << options[0];
  }
}

TEST_F(WavesTest, SignalsAreChosenByPatternAndChip) {
  Words paths;
  for (const auto& [path, values] :
       Trace(kSharded, {"--wave-signals=MXU[01].depth", "--wave-signals=pc", "--wave-chips=2"})) {
    paths.push_back(path);
  }
  EXPECT_THAT(paths,
              ElementsAre("tpu.chip2.core0.mxu0.depth", "tpu.chip2.core0.mxu1.depth",
                          "tpu.chip2.core0.scalar.pc", "tpu.cycle", "tpu.status", "tpu.status_id"));
  EXPECT_THAT(Run(kSmall, {"--wave-signals=mux0"}), HasSubstr("no signal matches"));
}

TEST_F(WavesTest, ARegionsWindowIsItsSpanAndShowsWhatTheWholeRunDoes) {
  const Changes whole = Trace(kSharded, {"--vcd"});
  const boost::json::value region = Report().at("regions").at(2);
  const std::string name(region.at("name").as_string());
  uint64_t first = UINT64_MAX;
  uint64_t last = 0;
  const boost::json::value report = Report();
  for (const boost::json::value& other : report.at("regions").as_array()) {
    if (other.at("name") != region.at("name")) continue;
    const uint64_t start = other.at("start_cycle").as_int64();
    first = std::min(first, start);
    last = std::max<uint64_t>(last, start + other.at("cycles").as_int64());
  }

  const Changes part = Trace(kSharded, {"--wave-region", name});
  EXPECT_EQ(part.at("tpu.cycle").begin()->second, std::to_string(first));
  EXPECT_EQ(part.at("tpu.cycle").rbegin()->second, std::to_string(last));
  for (const auto& [path, values] : part) {
    for (const uint64_t cycle : {first, (first + last) / 2, last}) {
      ASSERT_EQ(ValueAt(part, path, cycle), ValueAt(whole, path, cycle)) << path << " at " << cycle;
    }
  }
  EXPECT_TRUE(part == Trace(kSharded,
                            {"--wave-cycles", std::to_string(first) + ':' + std::to_string(last)}));
}

TEST_F(WavesTest, FstHoldsTheSameAndTheViewsNameOnlyItsSignals) {
  const Changes vcd = Trace(kRagged, {"--vcd", "--timing-only"});
  fs::remove_all(out_);
  Run(kRagged, {"--fst", "--timing-only"});
  EXPECT_THAT(Files(),
              ElementsAre("report.json", "wave.colours", "wave.fst", "wave.gtkw", "wave.sucl"));
  EXPECT_TRUE(ReadBack(out_ / "wave.fst") == vcd);

  for (const auto& [view, state] :
       {std::pair("wave.gtkw", "state_id"), std::pair("wave.sucl", "state")}) {
    std::istringstream words(ContentsOf(out_ / view));
    Words rows;
    for (std::string word; words >> word;) {
      if (word.rfind("tpu.", 0) == 0) rows.push_back(word.substr(0, word.find('[')));
    }
    for (const std::string& row : rows) EXPECT_EQ(vcd.count(row), 1) << row;
    const std::string unit = "tpu.chip0.core0.mxu0.";
    const Words its_rows = {unit + state, unit + "wait", unit + "command", unit + "line"};
    EXPECT_NE(std::search(rows.begin(), rows.end(), its_rows.begin(), its_rows.end()), rows.end());
  }
}

TEST_F(WavesTest, EachCellAddsItsProductToTheSumAboveACycleLater) {
  const Changes changes =
      Trace(kSmall, {"--wavefront=mxu0", "--wave-cycles=0:", "--set=mxu.rows=8", "--set=mxu.cols=8",
                     "--set=mxu.wavefront_cells_per_cycle=1"});
  const auto cell = [](int row, int col) {
    return "tpu.chip0.core0.mxu0.array.row" + std::to_string(row) + ".col" + std::to_string(col);
  };
  const auto at = [&](const std::string& path, uint64_t cycle) {
    return std::stod(ValueAt(changes, path, cycle));
  };
  const uint64_t enters = std::next(changes.at(cell(0, 0) + ".valid").begin())->first / kCyclePs;
  for (int i = 0; i < 8 * 8 * 8; ++i) {
    const int input = i / 64, row = i / 8 % 8, col = i % 8;
    const uint64_t cycle = enters + input + row + col;
    const double activation = at(cell(row, col) + ".activation", cycle);
    const double above = row == 0 ? 0 : at(cell(row - 1, col) + ".sum", cycle - 1);
    ASSERT_GE(activation, 1);
    ASSERT_EQ(activation, at(cell(row, 0) + ".activation", cycle - col));
    ASSERT_EQ(at(cell(row, col) + ".sum", cycle),
              above + activation * at(cell(row, col) + ".weight", cycle));
  }
  // The last cell stops as the unit does.
  const uint64_t end = enters + 8 + 7 + 7;
  EXPECT_EQ(changes.at(cell(7, 7) + ".valid").rbegin()->first, end * kCyclePs);
  EXPECT_EQ(changes.at("tpu.chip0.core0.mxu0.command").rbegin()->first, end * kCyclePs);
}

TEST_F(WavesTest, AWavefrontsWindowMayOpenAmidOverlappingCommands) {
  const Words options = {"--wavefront=mxu1", "--wavefront-cells=2x3", "--wave-signals=mxu1"};
  const auto traced = [&](const std::string& cycles) {
    Words words = options;
    words.push_back("--wave-cycles=" + cycles);
    return Trace(kRagged, words);
  };
  const Changes early = traced(":9000");
  const std::string sum = "tpu.chip0.core0.mxu1.array.row1.col2.sum";
  ASSERT_GT(early.at(sum).size(), 1000);
  const uint64_t middle = std::next(early.at(sum).begin(), 900)->first / kCyclePs;
  const Changes late = traced(std::to_string(middle) + ":9000");
  for (uint64_t cycle = middle; cycle <= 9000; ++cycle) {
    ASSERT_EQ(ValueAt(late, sum, cycle), ValueAt(early, sum, cycle)) << cycle;
  }
}

TEST_F(WavesTest, BadChoicesAreRefusedBeforeTheFolderIsTouched) {
  const std::pair<Words, std::string> cases[] = {
      {{"--wave-chips=1"}, "--wave-chips: expected chips from 0 to 0"},
      {{"--wave-cycles=9:3"}, "--wave-cycles: expected FIRST:LAST"},
      {{"--wave-region=x"}, "declares no regions"},
      {{"--wavefront=mxu4", "--wave-cycles=:9"}, "from mxu0 to chip0.core0.mxu3"},
      {{"--wavefront=mxu0"}, "needs --wave-cycles or --wave-region"},
      {{"--wavefront=mxu0", "--wave-cycles=:9", "--wavefront-cells=0x4"}, "from 1x1 to 128x128"},
      {{"--wavefront=mxu0", "--wave-cycles=:9", "--timing-only"}, "needs the values"}};
  for (const auto& [options, complaint] : cases) {
    const ToolResult run = RunTool(Command(kSmall, options));
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.err, HasSubstr(complaint));
  }
  EXPECT_FALSE(fs::exists(out_));
}

TEST_F(WavesTest, AWriteThatFailsIsAnErrorAndLeavesNoShortFile) {
  const ToolResult run =
      RunInShell(R"(trap '' XFSZ; ulimit -f 20; exec "$@")", kRagged, {"--vcd", "--timing-only"});
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, AllOf(HasSubstr("wave.vcd"), HasSubstr("cannot write it")));
  EXPECT_FALSE(fs::exists(out_));

  fs::remove(out_);
  folder_.Write("out", "a file, not a folder");
  EXPECT_THAT(RunTool(Command(kSmall, {"--vcd"})).err, HasSubstr("cannot write results there"));
}

// The FST library ignores writes that fail, and here would map a scratch file that is too short.
TEST_F(WavesTest, AnFstThatCannotBeWrittenIsAnError) {
  const ToolResult run =
      RunInShell(R"(ASAN_OPTIONS+=:detect_leaks=0 exec prlimit --fsize=30000 "$@")", kSmall,
                 {"--fst", "--timing-only", "--topology=8x8", "--wave-cycles=0:1"});
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, HasSubstr("cannot write the FST file"));
  EXPECT_FALSE(fs::exists(out_));
}

TEST_F(WavesTest, AnInterruptLeavesAValidWaveformThatSaysSo) {
  // The line that it prints shows that the run has begun.
  const ToolResult run =
      RunInShell(R"(coproc { exec env --default-signal=INT "$@" -q; }; pid=$COPROC_PID
          read -r <&"${COPROC[0]}"; kill -INT $pid; wait $pid)",
                 folder_.Write("endless.s", kEndless), {"--fst"});
  EXPECT_EQ(run.status, 130);
  const Changes changes = ReadBack(out_ / "wave.fst");
  EXPECT_THAT(*changes.at("tpu.status").rbegin(),
              testing::Pair(Report().at("cycles").as_int64() * kCyclePs, "interrupted"));
}

TEST_F(WavesTest, OnATerminalALongRunShowsABarUntilCtrlC) {
  // Five of ten regions begin, so four are taken as done.
  const fs::path program = folder_.Write("stuck.s", R"(
  .irp id, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10
  .tpu.region id=\id, name="part"
  .endr
nothing: .tpu.dma source=HBM_BASE, destination=VMEM_BASE
_start:
  li t0, QUEUE_DMA0
  la t1, nothing
  .rept 5
  addi s0, s0, 1
  csrw region, s0
  tpu.dma t0, t1
  .endr
1: j 1b
)");
  const ToolResult run = RunInShell(R"(
      coproc { SHELL=$BASH script -qec "exec env --default-signal=INT ${*@Q} -q" /dev/null; }
      pid=$COPROC_PID
      read -r -d C line <&"${COPROC[0]}"; echo "$line"; printf '\003' >&"${COPROC[1]}"; wait $pid)",
                                    program, {"--timing-only"});
  EXPECT_THAT(run.out, testing::ContainsRegex("#{8}\\.{12} 40%, about [0-9]+ s left"));
  EXPECT_EQ(run.status, 130);
  EXPECT_EQ(Report().at("status"), "interrupted");
}

}  // namespace
}  // namespace tpuvp
