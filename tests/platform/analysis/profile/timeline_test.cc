#include <cstring>
#include <map>
#include <protozero/pbf_reader.hpp>
#include <set>

#include "tests/platform/analysis/profile/profiled_run.h"

namespace tpuvp {
namespace {

using protozero::pbf_reader;
using testing::HasSubstr;

// The fields of a protocol buffer, by number.
struct Message {
  explicit Message(const std::string& bytes) {
    for (pbf_reader reader(bytes); reader.next();) {
      const int tag = reader.tag();
      if (reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
        texts[tag] = reader.get_string();
      } else if (reader.wire_type() == protozero::pbf_wire_type::fixed64) {
        numbers[tag] = reader.get_fixed64();
      } else {
        numbers[tag] = reader.get_uint64();
      }
    }
  }
  std::map<int, std::string> texts;
  std::map<int, uint64_t> numbers;
};

// Reads a trace by Perfetto's trace.proto, and holds it to the rules of track events.
struct Trace {
  struct Slice {
    std::string name;
    uint64_t start_ns;
    uint64_t end_ns;
  };

  explicit Trace(const std::string& bytes) {
    for (pbf_reader packets(bytes); packets.next(1);) {
      Message packet(packets.get_string());
      if (packet.texts.count(60) != 0) {
        Message track(packet.texts[60]);
        const uint64_t parent = track.numbers[5];
        const std::string name = (parent != 0 ? names.at(parent) + '/' : "") + track.texts[2];
        EXPECT_TRUE(names.emplace(track.numbers.at(1), name).second);
      } else {
        EXPECT_NE(packet.numbers[10], 0U);
        Take(Message(packet.texts.at(11)), packet.numbers.at(8));
      }
    }
    EXPECT_TRUE(open.empty());
    EXPECT_TRUE(open_arrows.empty());
  }

  void Take(Message event, uint64_t ns) {
    const uint64_t uuid = event.numbers.at(11);
    const std::string& track = names.at(uuid);
    if (event.numbers.at(9) == 1) {
      EXPECT_GE(ns, free_ns[uuid]) << track;
      EXPECT_TRUE(open.emplace(uuid, Slice{event.texts.at(23), ns, 0}).second);
    } else if (event.numbers[9] == 2) {
      slices[track].push_back(open.at(uuid));
      slices[track].back().end_ns = free_ns[uuid] = ns;
      open.erase(uuid);
    } else if (event.numbers[9] == 4) {
      double value = 0;
      std::memcpy(&value, &event.numbers.at(44), sizeof value);
      samples[track][ns] = value;
    } else if (event.numbers.count(47) != 0) {
      open_arrows[event.numbers[47]] = {track, ns, 0};
    } else {
      const Slice from = open_arrows.at(event.numbers.at(48));
      EXPECT_LT(from.start_ns, ns);
      arrows.insert(from.name + " to " + track);
      open_arrows.erase(event.numbers[48]);
    }
  }

  // The time that the track's stalls, or its other slices, cover.
  int64_t Covered(const std::string& track, bool stalls) {
    std::multimap<uint64_t, uint64_t> intervals;
    for (const Slice& slice : slices[track]) {
      if ((slice.name.rfind("stall", 0) == 0) == stalls)
        intervals.emplace(slice.start_ns, slice.end_ns);
    }
    int64_t ns = 0;
    uint64_t until = 0;
    for (const auto& [start, end] : intervals) {
      ns += std::max(end, until) - std::max(start, until);
      until = std::max(end, until);
    }
    return ns;
  }

  double Integral(const std::string& counter, uint64_t end_ns) {
    double sum = 0;
    for (auto at = samples[counter].rbegin(); at != samples[counter].rend(); ++at) {
      sum += at->second * (end_ns - at->first);
      end_ns = at->first;
    }
    return sum;
  }

  std::map<uint64_t, std::string> names;
  std::map<uint64_t, uint64_t> free_ns;
  std::map<uint64_t, Slice> open;
  std::map<uint64_t, Slice> open_arrows;
  std::map<std::string, std::vector<Slice>> slices;
  std::map<std::string, std::map<uint64_t, double>> samples;
  std::set<std::string> arrows;
};

class Timeline : public ProfiledRun {
 protected:
  // At 1 GHz, so that a cycle is one of the trace's nanoseconds.
  Trace TraceOf(std::vector<std::string> arguments) {
    arguments.insert(arguments.end(), {"--timeline", "--set", "core.clock_mhz=1000"});
    Simulate(arguments);
    return Trace(ContentsOf(out() / "timeline.pftrace"));
  }
};

TEST_F(Timeline, HasTheReportsBusyAndStalledTimes) {
  for (const char* scenario : {"matmul/ragged.toml", "network/ring_all_reduce.toml"}) {
    Trace trace = TraceOf({Shipped(scenario)});
    for (const boost::json::value& core : report_.at("cores").as_array()) {
      for (const auto& [queue, counters] : core.at("queues").as_object()) {
        const std::string track = "chip " + std::to_string(core.at("chip").as_int64()) + " core " +
                                  std::to_string(core.at("core").as_int64()) + '/' +
                                  std::string(queue);
        EXPECT_EQ(trace.Covered(track, false), counters.at("busy_cycles").as_int64()) << track;
        EXPECT_EQ(trace.Covered(track, true), counters.at("stalled_cycles").as_int64()) << track;
      }
    }
  }
}

TEST_F(Timeline, HasTheReportsLinkTimesAndArrowsBetweenChips) {
  Trace trace = TraceOf({Shipped("network/ring_all_reduce.toml"), "--timeline-chips=0-15"});
  int64_t busy = 0;
  for (const auto& [track, slices] : trace.slices) {
    if (track.find("/link ") != std::string::npos) busy += trace.Covered(track, false);
  }
  EXPECT_GT(busy, 0);
  EXPECT_EQ(busy, At("/links/busy_cycles"));
  EXPECT_THAT(trace.arrows, testing::Contains(testing::MatchesRegex("chip 0 .* to chip [1-9].*")));
}

TEST_F(Timeline, CountersAddUpToTheReportsTotals) {
  Trace trace = TraceOf({Shipped("matmul/ragged.toml")});
  EXPECT_NEAR(trace.Integral("chip 0 shared/HBM", At("/cycles")),
              At("/memories/hbm/read_bytes") + At("/memories/hbm/written_bytes"), 1);
  const double scalar_uj = report_.at_pointer("/energy/by_unit_uj/scalar").to_number<double>();
  EXPECT_NEAR(trace.Integral("chip 0 shared/power", At("/cycles")) / 1e3 + scalar_uj,
              report_.at("energy_uj").to_number<double>(), 1e-3);
}

// A page is filled, lies idle, and is read by a second copy.
TEST_F(Timeline, ShowsOperationsAndKeepsVmemInUseUntilItIsRead) {
  Trace trace = TraceOf({folder_.Write("program.s", std::string(R"(
  .tpu.region id=1, name="load"
  .tpu.region id=2, name="store"
  .data
  .balign 8
copy1: .tpu.dma source=HBM_BASE, destination=VMEM_BASE, row_bytes=4096, done_semaphore=1
copy2: .tpu.dma source=VMEM_BASE, destination=HBM_BASE, row_bytes=4096, done_semaphore=1
  .text
  .globl _start
_start:
  li t0, QUEUE_DMA0
  li t1, 1
  .irp n, 1, 2
  csrwi region, \n
  la t2, copy\n
  tpu.dma t0, t2
  tpu.wait zero, t1, t1
  .rept 200
  nop
  .endr
  .endr
)") + kExit)});
  const auto& copies = trace.slices["chip 0 core 0/dma0"];
  const auto& operations = trace.slices["chip 0 core 0/operations"];
  ASSERT_EQ(copies.size(), 2U);
  ASSERT_EQ(operations.size(), 2U);
  EXPECT_EQ(operations[1].name, "store");
  EXPECT_EQ(operations[1].start_ns, copies[0].end_ns);
  EXPECT_EQ(operations[1].end_ns, copies[1].end_ns);
  EXPECT_NEAR(trace.Integral("chip 0 shared/VMEM in use", At("/cycles")) * 256,
              copies[1].end_ns - copies[0].start_ns, 1e-6);
  EXPECT_THAT(trace.arrows, testing::ElementsAre("chip 0 core 0/dma0 to chip 0 core 0/scalar"));
  EXPECT_THAT(copies[0].name, testing::MatchesRegex("dma at program.s:[0-9]+: reads 4096 B of HBM, "
                                                    "writes 4096 B of VMEM"));
  EXPECT_THAT(trace.slices["chip 0 core 0/scalar"].at(1).name,
              testing::MatchesRegex("stall: wait s1 at program.s:[0-9]+, from dma0 at .*"));
}

TEST_F(Timeline, ShowsOnlyTheChipsAskedFor) {
  const std::string scenario = Shipped("network/ring_all_reduce.toml");
  for (const auto& [uuid, name] : TraceOf({scenario, "--timeline-chips", "2"}).names) {
    EXPECT_THAT(name, testing::StartsWith("chip 2 "));
  }
  const ToolResult result = Try({scenario, "--timeline", "--timeline-chips", "999"});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("expected chips from 0 to 15"));
}

TEST_F(Timeline, ChangesNothingInTheReportAndIsRemovedByTheNextRun) {
  const std::string scenario = Shipped("network/ring_all_reduce.toml");
  Simulate({scenario, "--timeline", "--html"});
  boost::json::value traced = report_;
  traced.as_object().erase("critical_path");
  for (auto& region : traced.at("regions").as_array()) region.as_object().erase("critical_cycles");
  Simulate({scenario});
  EXPECT_EQ(report_, traced);
  EXPECT_FALSE(exists(out() / "timeline.pftrace"));
  EXPECT_FALSE(exists(out() / "report.html"));
}

// A limit on the size of files makes writes fail as a full disk does.
TEST_F(Timeline, AFullDiskIsAnErrorAndLeavesNoShortFile) {
  for (const auto& [option, file] :
       {std::pair("--timeline", "timeline.pftrace"), std::pair("--html", "report.html")}) {
    const ToolResult result =
        RunTool({"prlimit", "--fsize=30000", BuildFolder() / "tpuvp", "run",
                 Shipped("matmul/ragged.toml"), "--timing-only", option, "--out", out()});
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr(std::string(file) + ": cannot write it"));
    EXPECT_FALSE(exists(out()));
  }
}

TEST_F(Timeline, AFolderThatCannotBeMadeIsAnError) {
  folder_.Write("out", "a file");
  const ToolResult result = Try({Shipped("matmul/ragged.toml"), "--timeline", "--html"});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("cannot write results there"));
}

}  // namespace
}  // namespace tpuvp
