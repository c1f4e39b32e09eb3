#include <unistd.h>

#include "tests/platform/analysis/profile/profiled_run.h"

namespace tpuvp {
namespace {

namespace json = boost::json;
using testing::HasSubstr;

class Page : public ProfiledRun {
 protected:
  // What probe.js sees of the report in Chromium.
  json::value Browse() {
    const std::string probe =
        ContentsOf(SourceFolder() / "tests/platform/analysis/profile/probe.js");
    const std::string page = folder_.Write(
        "probed.html", ContentsOf(out() / "report.html") + "<script>" + probe + "</script>");
    std::vector<std::string> command = {"chromium",
                                        "--headless",
                                        "--disable-gpu",
                                        "--disable-quic",
                                        "--no-first-run",
                                        "--disable-background-networking",
                                        "--disable-component-update",
                                        "--disable-sync",
                                        "--enable-logging=stderr",
                                        "--window-size=1280,900",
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

TEST_F(Page, SaysThatAProgramFailed) {
  Simulate({folder_.Write("program.s", "  .globl _start\n_start:\n  .word 0\n"), "--html"}, 1);
  EXPECT_THAT(Browse().at("verdict").as_string().c_str(), HasSubstr("The program failed"));
}

}  // namespace
}  // namespace tpuvp
