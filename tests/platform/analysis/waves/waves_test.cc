#include <gmock/gmock.h>

#include <boost/json/parse.hpp>
#include <boost/json/value.hpp>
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
    EXPECT_THAT(run.out, AllOf(Not(HasSubstr("changes late")), Not(HasSubstr("differs"))));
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

TEST_F(WavesTest, FstHoldsTheSameAndTheSaveFileNamesOnlyItsSignals) {
  const Changes vcd = Trace(kRagged, {"--vcd", "--timing-only"});
  fs::remove_all(out_);
  Run(kRagged, {"--fst", "--timing-only"});
  EXPECT_THAT(Files(), ElementsAre("report.json", "wave.fst", "wave.gtkw"));
  EXPECT_TRUE(ReadBack(out_ / "wave.fst") == vcd);
  EXPECT_THAT(vcd.at("tpu.chip0.core0.mxu0.wait"),
              Contains(testing::Pair(testing::_, HasSubstr("semaphore=16"))));

  std::istringstream layout(ContentsOf(out_ / "wave.gtkw"));
  Words rows;
  for (std::string word; layout >> word;) {
    if (word.rfind("tpu.", 0) == 0) rows.push_back(word.substr(0, word.find('[')));
  }
  EXPECT_THAT(rows, Contains("tpu.chip0.core0.mxu0.command"));
  for (const std::string& row : rows) EXPECT_EQ(vcd.count(row), 1) << row;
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

TEST_F(WavesTest, AnFstThatTheConverterLeftShortIsAnError) {
  const fs::path converter = folder_.Write("vcd2fst", R"(#!/bin/sh
PATH=${PATH#*:}; vcd2fst "$@" && { [ -z "$4" ] || truncate -s -9 "$4"; }
)");
  fs::permissions(converter, fs::perms::owner_all);
  const ToolResult run =
      RunInShell("PATH=" + folder_.path().string() + R"(:$PATH exec "$@")", kSmall, {"--fst"});
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, HasSubstr("wave.fst: vcd2fst could not write it"));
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
