#include <unistd.h>

#include <boost/json/value_to.hpp>

#include "tests/platform/analysis/profile/profiled_run.h"

namespace tpuvp {
namespace {

namespace json = boost::json;
using testing::HasSubstr;

class Page : public ProfiledRun {
 protected:
  // What a probe of this folder sees of a page in Chromium.
  json::value Browse(const std::string& probe = "whole.js", const char* name = "report.html",
                     int width = 1280) {
    std::string text = ContentsOf(out() / name);
    for (const std::string& script : {std::string("probing.js"), probe}) {
      text += "<script>" +
              ContentsOf(SourceFolder() / "tests/platform/analysis/profile/probes" / script) +
              "</script>";
    }
    const std::string page = folder_.Write("probed.html", text);
    std::vector<std::string> command = {"chromium",
                                        "--headless",
                                        "--disable-gpu",
                                        "--disable-quic",
                                        "--no-first-run",
                                        "--disable-background-networking",
                                        "--disable-component-update",
                                        "--disable-sync",
                                        "--enable-logging=stderr",
                                        "--window-size=" + std::to_string(width) + ",900",
                                        "--user-data-dir=" + (folder_.path() / "profile").string(),
                                        "--dump-dom",
                                        "file://" + page};
    if (geteuid() == 0) command.emplace_back("--no-sandbox");
    const ToolResult result = RunTool(command);
    EXPECT_THAT(result.err, testing::Not(HasSubstr(":CONSOLE")));

    const std::string marker = "<body>seen:";
    std::string seen;
    for (size_t at = result.out.rfind(marker) + marker.size(); result.out.at(at) != '<'; at += 2) {
      seen += static_cast<char>(std::stoi(result.out.substr(at, 2), nullptr, 16));
    }
    return json::parse(seen);
  }
};

TEST_F(Page, KeepsNamesAsTextAndSortsThem) {
  const std::string program = folder_.Write("<b>'a'.s", std::string(R"(
  .tpu.region id=1, name="\"quoted\" & 'more' {{data}} <!--"
  .tpu.region id=2, name="</script><script>document.title='x'</script>"
  .tpu.notice text="<img src=x onerror=document.title='x'>"
  .data
  .balign 8
copy1: .tpu.dma source=HBM_BASE, destination=VMEM_BASE, row_bytes=4096, done_semaphore=1
copy2: .tpu.dma source=HBM_BASE, destination=VMEM_BASE, row_bytes=1 << 23, done_semaphore=1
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
  .endr
)") + kExit);
  Simulate({program, "--html"});
  const json::value seen = Browse();
  const char* quoted = "\"quoted\" & 'more' {{data}} <!--";
  const char* script = "</script><script>document.title='x'</script>";
  EXPECT_EQ(seen.at("by_time"), json::array({script, quoted}));
  EXPECT_EQ(seen.at("by_name"), json::array({quoted, script}));
  EXPECT_EQ(seen.at("title").as_string(), program + " on v5e");
  EXPECT_EQ(seen.at("scripts_in_main"), 0);
  EXPECT_THAT(seen.at("verdict").as_string().c_str(), HasSubstr("bound by HBM bandwidth"));
}

TEST_F(Page, DrawsEveryLinkAndZooms) {
  Simulate({Shipped("network/ring_all_reduce.toml"), "--html"});
  const json::value seen = Browse();
  EXPECT_EQ(seen.at("links"), At("/links/count"));
  EXPECT_GT(seen.at("dots").as_int64(), 0);
  EXPECT_GT(seen.at("bars").as_int64(), 0);
  EXPECT_NEAR(seen.at("zoomed_share").to_number<double>(), 0.25, 0.01);
}

TEST_F(Page, StepsThroughAnOperationByKeyboardAndFiltersByAnyColumn) {
  Simulate({folder_.Write("p.s", std::string(R"(
  .tpu.region id=1, name="long"
  .tpu.region id=2, name="short"
  .tpu.region id=3, name="unused"
  .data
  .balign 8
copy1: .tpu.dma source=HBM_BASE, destination=VMEM_BASE, row_bytes=1 << 23, done_semaphore=1
copy2: .tpu.dma source=HBM_BASE, destination=VMEM_BASE, row_bytes=4096, done_semaphore=1
  .text
_start:
  li t0, QUEUE_DMA0
  li t1, 1
  .irp n, 1, 2, 1, 2, 1, 2
  csrwi region, \n
  la t2, copy\n
  tpu.dma t0, t2
  tpu.wait zero, t1, t1
  .endr
)") + kExit),
            "--html"});
  const json::value seen = Browse("operations.js");
  EXPECT_EQ(seen.at("picked"), "short");
  EXPECT_EQ(seen.at("marked_cycles").to_number<double>(), RealAt("/regions/1/own_cycles"));
  EXPECT_EQ(seen.at("counts"),
            json::array({"3 occurrences", "1 of 3", "2 of 3", "1 of 3", "3 of 3"}));
  EXPECT_LT(seen.at("shown_share").to_number<double>(), 0.05);
  EXPECT_NEAR(seen.at("zoom").to_number<double>(), 0.5, 1e-6);
  EXPECT_NEAR(seen.at("pan").to_number<double>(), -0.25, 1e-6);
  EXPECT_EQ(seen.at("focus_after_escape"), "short");
  EXPECT_EQ(seen.at("matches"), json::parse(R"([["short"], ["long"], ["unused"], []])"));
  EXPECT_THAT(seen.at("no_match").as_string().c_str(), HasSubstr("Nothing matches"));
}

TEST_F(Page, ShowsCollectivesFaultsAndOverridesAndFitsATablet) {
  const std::string scenario =
      folder_.Write("s.toml", "program = '" + Shipped("transformers/tiny.json") + R"('
topology = "2x2"
chip = "v5p"
[[faults]]
kind = "dead_link"
chip = 0
link = "y_plus"
)");
  Simulate({scenario, "--html", "--set", "hbm.bandwidth_gb_s=300"});
  const json::value seen = Browse("whole.js", "report.html", 768);
  const std::string text = seen.at("text").as_string().c_str();
  for (const char* words : {"Its largest loss is", "hbm.bandwidth_gb_s=300", "is exposed, which is",
                            "The hottest is ", "crossed out: y_plus of chip 0 (0, 0)",
                            "dead_link at cycle 0", "-bound", "of a core, 64 MiB"}) {
    EXPECT_THAT(text, HasSubstr(words));
  }
  EXPECT_EQ(seen.at("overflows"), 0);
  EXPECT_EQ(seen.at("dots_above_the_roof"), 0);
  EXPECT_LE(seen.at_pointer("/highest/HBM").to_number<double>(), 300);
  EXPECT_NEAR(seen.at_pointer("/highest/power").to_number<double>(), RealAt("/energy/peak_power_w"),
              1e-6);
}

TEST_F(Page, OfASweepListsEveryDesignAndSaysWhyAllFailed) {
  const auto sweep = [this](const char* option, const char* value) {
    RunTpuvp({"sweep", folder_.Write("p.s", std::string("_start:\n") + kExit), "--out", out(),
              "--set", "core.launch_ns=100000,100001,100002", option, value});
    return Browse("sweep.js", "sweep.html");
  };
  const json::value near_equal = sweep("--jobs", "1");
  EXPECT_EQ(near_equal.at("outcomes"), json::array({"Pareto front", "beaten", "beaten"}));
  EXPECT_EQ(near_equal.at("repeated_ticks"), 0);
  EXPECT_GT(near_equal.at("time_axis_share").to_number<double>(), 0.05);
  EXPECT_THAT(sweep("--max-cycles", "5").at("heading").as_string().c_str(),
              testing::AllOf(HasSubstr("All 3 designs failed"), HasSubstr("limit of 5 cycles")));
}

TEST_F(Page, OfASweepHasAShortHeadingWhenEachPointHasItsOwnNote) {
  const ToolResult run = RunTpuvp({"sweep", SourceFolder() / "scenarios/transformers/tiny.json",
                                   "--out", out(), "-Dbatch=1,2,3,4,5,6,7", "-Dfsdp=1,2"});
  EXPECT_THAT(run.out, HasSubstr("and 3 more in sweep.csv"));
  EXPECT_THAT(Browse("sweep.js", "sweep.html").at("heading").as_string().c_str(),
              testing::AllOf(HasSubstr("7 more failed"), HasSubstr("And 3 more in sweep.csv"),
                             testing::Not(HasSubstr("number of chips"))));
}

TEST_F(Page, OfASweepFitsATabletWithLongKeysAndFailures) {
  RunTpuvp({"sweep", folder_.Write("p.s", std::string("_start:\n") + kExit), "--out", out(),
            "--set=mxu.dataflow=ws", "--set=hbm.bandwidth_gb_s=800",
            "--set=vmem.size_kib=4,16384"});
  const json::value seen = Browse("sweep.js", "sweep.html", 768);
  EXPECT_EQ(seen.at("overflow_px"), 0);
  EXPECT_THAT(json::value_to<std::vector<std::string>>(seen.at("outcomes")),
              testing::ElementsAre("Pareto front", HasSubstr("vmem.size_kib must be")));
}

TEST_F(Page, ExplainsCommandsAndWaitsUnderThePointer) {
  Simulate({folder_.Write("copy.s", std::string(R"(.tpu.semaphore LOADED, 1
  copy: .tpu.dma source=HBM_BASE, destination=VMEM_BASE, row_bytes=4096, done_semaphore=LOADED
  _start: li t0, QUEUE_DMA0; li t1, LOADED; la t2, copy
  tpu.dma t0, t2
  tpu.wait zero, t1, t1
)") + kExit),
            "--html"});
  const json::value seen = Browse();
  const auto lines = [&](const char* bar) {
    return json::value_to<std::vector<std::string>>(seen.at("tooltips").at(bar));
  };
  EXPECT_THAT(lines("copy"), testing::IsSupersetOf({"dma row_bytes=4096 done=1", "at copy.s:4",
                                                    "reads 4096 B of HBM, writes 4096 B of VMEM"}));
  EXPECT_THAT(lines("wait"), testing::Contains("wait LOADED at copy.s:5, from dma0 at copy.s:4"));
}

TEST_F(Page, SaysThatAProgramFailed) {
  Simulate({folder_.Write("program.s", "  .globl _start\n_start:\n  .word 0\n"), "--html"}, 1);
  EXPECT_THAT(Browse().at("verdict").as_string().c_str(), HasSubstr("The program failed"));
}

}  // namespace
}  // namespace tpuvp
