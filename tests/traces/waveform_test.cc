#include "traces/waveform.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "tests/harness/files.h"
#include "tests/traces/read_back/read_back.h"
#include "traces/formats/fst_writer.h"
#include "traces/formats/vcd_writer.h"
#include "traces/socket_probe.h"

namespace tpuvp {
namespace {

using testing::ElementsAre;
using testing::Pair;

struct Bench {
  explicit Bench(double clock_mhz = 1000, Waveform::Selection selection = {})
      : clock_mhz(clock_mhz),
        waveform(
            folder.path() / "changes", [this] { return now; }, selection) {}

  void Finish(uint64_t end_cycle) {
    waveform.Finish(end_cycle);
    waveform.Write(VcdWriter(path), clock_mhz);
  }

  double clock_mhz;
  ScratchFolder folder;
  std::filesystem::path path = folder.path() / "wave.vcd";
  uint64_t now = 0;
  Waveform waveform;
};

TEST(Waveform, GtkwaveReadsNumbersStatesAndTextInTheirHierarchy) {
  Bench bench(1500);
  const TraceScope unit = bench.waveform.root().Child("chip", 0).Child("mxu", 1);
  unit.Number("valid", 1).Set(3, 1);
  const NumberProbe depth = unit.Number("depth", 8);
  depth.Add(9, -1);
  depth.Add(3, 1);
  depth.Add(3, 1);
  unit.State("state", {"idle", "busy"}).Set(1, 1);
  const TextProbe command = unit.Text("command");
  command.Set(3, "a b\n$end");
  command.Set(6, "a b\n$end");
  command.Set(9, "");
  command.Set(13, "after the end");
  bench.Finish(12);

  Changes changes = ReadBack(bench.path);
  EXPECT_THAT(changes["tpu.chip0.mxu1.valid"], ElementsAre(Pair(0, "0"), Pair(2000, "1")));
  EXPECT_THAT(changes["tpu.chip0.mxu1.depth"],
              ElementsAre(Pair(0, "0"), Pair(2000, "2"), Pair(6000, "1")));
  EXPECT_THAT(changes["tpu.chip0.mxu1.state"], ElementsAre(Pair(0, "idle"), Pair(667, "busy")));
  EXPECT_THAT(changes["tpu.chip0.mxu1.state_id"], ElementsAre(Pair(0, "0"), Pair(667, "1")));
  EXPECT_EQ(changes["tpu.chip0.mxu1.command"][2000], R"(a\040b\n$end)");
  EXPECT_THAT(changes["tpu.chip0.mxu1.command_id"],
              ElementsAre(Pair(0, "0"), Pair(2000, "1"), Pair(4000, "2"), Pair(6000, "0")));
  EXPECT_THAT(*changes["tpu.cycle"].rbegin(), Pair(8000, "12"));

  bench.waveform.Write(FstWriter(bench.folder.path() / "own.fst"), bench.clock_mhz);
  EXPECT_EQ(ReadBack(bench.folder.path() / "own.fst"), changes);
}

TEST(Waveform, TimeStaysExactPast32Bits) {
  Bench bench(1500);
  bench.waveform.root().Number("x", 64).Set(3'000'000'000'000, ~uint64_t{0});
  bench.Finish(3'000'000'000'000);
  EXPECT_EQ(ReadBack(bench.path)["tpu.x"][2'000'000'000'000'000], "18446744073709551615");
}

std::string FileOfShuffledRun(uint64_t quantum, unsigned seed) {
  constexpr uint64_t kCycles = 20'000;
  Bench bench;
  std::mt19937 engine(seed);
  std::vector<int> units(5);
  std::iota(units.begin(), units.end(), 0);
  for (; bench.now < kCycles; bench.now += quantum) {
    std::shuffle(units.begin(), units.end(), engine);
    for (const int unit : units) {
      const NumberProbe probe = bench.waveform.root().Child("unit", unit).Number("x", 16);
      for (uint64_t i = 0; i < quantum; ++i) probe.Set(bench.now + i, (bench.now + i) * (unit + 1));
    }
  }
  bench.Finish(kCycles);
  return ContentsOf(bench.path);
}

TEST(Waveform, IsTheSameFileWhateverTheOrderAndQuantum) {
  const std::string file = FileOfShuffledRun(10, 1);
  EXPECT_GT(file.size(), 1'000'000);
  EXPECT_TRUE(file == FileOfShuffledRun(10'000, 2));
}

TEST(Waveform, CodesStayDistinctPast100000Signals) {
  constexpr int kSignals = 100'100;
  Bench bench;
  for (int i = 0; i < kSignals; ++i) {
    bench.waveform.root().Child("chip", i).Number("x", 32).Set(1, i + 1);
  }
  bench.Finish(2);
  Changes changes = ReadBack(bench.path);
  for (int i = 0; i < kSignals; ++i) {
    ASSERT_EQ(changes["tpu.chip" + std::to_string(i) + ".x"][1000], std::to_string(i + 1));
  }
}

// Counts the cycles, with enough changes for the writer to spool some.
void CountTo(uint64_t end, Bench& bench, const std::vector<uint64_t>& included = {}) {
  const NumberProbe count = bench.waveform.root().Number("count", 32);
  bench.waveform.root().Text("early").Set(1, "text");
  for (; bench.now < end; ++bench.now) {
    if (std::count(included.begin(), included.end(), bench.now)) bench.waveform.Include(bench.now);
    count.Set(bench.now, bench.now);
  }
  bench.Finish(end);
}

TEST(Waveform, AWindowOpensWithTheValuesOfItsFirstCycle) {
  Bench bench;
  bench.waveform.ShowOnly({5, 7});
  CountTo(20, bench);
  Changes changes = ReadBack(bench.path);
  EXPECT_THAT(changes["tpu.count"], ElementsAre(Pair(5000, "5"), Pair(6000, "6"), Pair(7000, "7")));
  EXPECT_THAT(changes["tpu.early"], ElementsAre(Pair(5000, "text")));
}

TEST(Waveform, AWindowThatTheRunFindsIsTheSameAsOneThatIsGiven) {
  for (const uint64_t last : {uint64_t{70'000}, uint64_t{119'990}}) {
    Bench given;
    given.waveform.ShowOnly({100, last});
    CountTo(120'000, given);
    Bench found;
    found.waveform.ShowOnlyIncluded();
    CountTo(120'000, found, {100, 200, last});
    EXPECT_TRUE(ContentsOf(found.path) == ContentsOf(given.path)) << last;
  }
}

TEST(Waveform, AChangeMayBeDatedLongBeforeThoseAlreadySpooled) {
  Bench bench;
  bench.waveform.ShowOnly({10, 99'000});
  const NumberProbe count = bench.waveform.root().Number("count", 32);
  for (; bench.now < 100'000; ++bench.now) count.Set(bench.now, bench.now);
  const TextProbe late = bench.waveform.root().Text("late");
  late.Set(5, "before");
  late.Set(20, "within");
  late.Set(99'500, "after");
  count.Set(30, 7);
  bench.Finish(100'000);
  Changes changes = ReadBack(bench.path);
  EXPECT_THAT(changes["tpu.late"], ElementsAre(Pair(10'000, "before"), Pair(20'000, "within")));
  EXPECT_EQ(changes["tpu.count"][30'000], "7");
  EXPECT_EQ(changes["tpu.count"][31'000], "31");
}

// The second transfer hides the first one's completion, and a reset drops the third.
TEST(SocketProbe, ShowsTransfersInTurnAndTheirLatenciesTogether) {
  Bench bench(1e6);
  SocketProbe socket(bench.waveform.root());
  socket.Issue(1);
  socket.BeginTransfer(1, {Transaction::Direction::kRead, 100, 8});
  socket.EndTransfer(3);
  socket.Complete(8);
  socket.Issue(5);
  socket.BeginTransfer(5, {Transaction::Direction::kWrite, 200, 16});
  socket.EndTransfer(10);
  socket.Complete(15);
  socket.Issue(20);
  socket.BeginTransfer(20, {Transaction::Direction::kWrite, 200, 16});
  socket.Abandon(22);
  bench.Finish(30);
  Changes changes = ReadBack(bench.path);
  EXPECT_THAT(
      changes["tpu.phase"],
      ElementsAre(Pair(0, "idle"), Pair(1, "transfer"), Pair(3, "latency"), Pair(5, "transfer"),
                  Pair(10, "latency"), Pair(15, "idle"), Pair(20, "transfer"), Pair(22, "idle")));
  EXPECT_THAT(changes["tpu.outstanding"],
              ElementsAre(Pair(0, "0"), Pair(1, "1"), Pair(5, "2"), Pair(8, "1"), Pair(15, "0"),
                          Pair(20, "1"), Pair(22, "0")));
  EXPECT_THAT(changes["tpu.address"], ElementsAre(Pair(0, "0"), Pair(1, "100"), Pair(5, "200")));
  EXPECT_EQ(changes["tpu.count"][20], "3");
}

TEST(Waveform, ProbesAreOffUnlessSelected) {
  Bench bench(1000, [](std::string_view path) { return path == "a.x"; });
  EXPECT_TRUE(bench.waveform.root().Child("a").Number("x", 1));
  EXPECT_FALSE(bench.waveform.root().Child("b").Number("x", 1));
  EXPECT_FALSE(TraceScope().Child("a").Text("x"));
}

TEST(OutputFile, AFullDiskIsAnError) {
  const ScratchFolder folder;
  std::filesystem::create_symlink("/dev/full", folder.path() / "file");
  EXPECT_THROW(WriteOutputFile(folder.path() / "file", "text"), std::system_error);
}

TEST(OutputFile, AnAbandonedFileLeavesTheOldOneAlone) {
  const ScratchFolder folder;
  const std::filesystem::path path = folder.Write("file", "old");
  OutputFile(path).Write("new");
  EXPECT_EQ(ContentsOf(path), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

}  // namespace
}  // namespace tpuvp
