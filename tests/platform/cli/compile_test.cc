#include <gmock/gmock.h>

#include <boost/json/parse.hpp>

#include "tests/harness/files.h"
#include "tests/harness/process.h"

namespace tpuvp {
namespace {

using testing::HasSubstr;

constexpr char kModel[] = R"(module {
  func.func public @main(%x: tensor<300x200xbf16>, %w: tensor<200x130xbf16>) -> tensor<300x130xbf16> {
    %h = stablehlo.tanh %x : tensor<300x200xbf16>
    %y = stablehlo.dot %h, %w : (tensor<300x200xbf16>, tensor<200x130xbf16>) -> tensor<300x130xbf16>
    return %y : tensor<300x130xbf16>
  }
})";

class CompileTest : public testing::Test {
 protected:
  std::string Path(const char* name) const { return folder_.path() / name; }

  boost::json::value Report(const std::string& input, const char* out,
                            std::vector<std::string> options = {}) const {
    options.insert(options.begin(), {"run", input, "--chip", "v5p", "--out", Path(out)});
    EXPECT_EQ(RunTpuvp(options).err, "");
    return boost::json::parse(ContentsOf(folder_.path() / out / "report.json"));
  }

  static std::string Refusal(const std::vector<std::string>& words) {
    const ToolResult result = RunTpuvp(words);
    return result.status == 2 ? result.err : "exit " + std::to_string(result.status);
  }

  const ScratchFolder folder_;
  const std::string model_ = folder_.Write("m.mlir", kModel);
};

TEST_F(CompileTest, TheAssemblyCarriesTheWholeProgram) {
  ASSERT_EQ(RunTpuvp({"compile", model_, "--chip", "v5p"}).status, 0);
  EXPECT_EQ(Report(model_, "a").at("regions"), Report(Path("m.s"), "b").at("regions"));
  EXPECT_EQ(ContentsOf(Path("a/result0.npy")), ContentsOf(Path("b/result0.npy")));
  EXPECT_THAT(Refusal({"run", Path("m.s"), "--out", Path("c")}), HasSubstr("core.count = 2"));
}

TEST_F(CompileTest, PrintsEachPass) {
  const std::pair<const char*, const char*> kMarks[] = {{"graph", "v.tanh"},
                                                        {"fusions", "tanh"},
                                                        {"placement", "an argument"},
                                                        {"order", "kernel of region"},
                                                        {"copies", "kernel of region"},
                                                        {"tiles", "kernel of region"},
                                                        {"buffers", "HBM at 0x1d"},
                                                        {"semaphores", "wait s"},
                                                        {"registers", " in s0"},
                                                        {"assembly", "tpu.vector"}};
  for (const auto& [pass, mark] : kMarks) {
    EXPECT_THAT(RunTpuvp({"compile", model_, "--chip", "v5p", "--print", pass}).out,
                HasSubstr(mark));
  }
  EXPECT_THAT(Refusal({"compile", model_, "--print", "all"}), HasSubstr("expected graph"));
}

TEST_F(CompileTest, OperationsShareOutTheTime) {
  const boost::json::value report = Report(model_, "a", {"--set", "core.launch_ns=0"});
  double cycles = 0;
  for (const auto& region : report.at("regions").as_array())
    cycles += region.at("own_cycles").to_number<double>();
  EXPECT_NEAR(cycles, report.at("cycles").to_number<double>(), 0.1 * cycles);
  EXPECT_EQ(report.at_pointer("/regions/1/macs"), 300 * 200 * 130);

  const auto bound_with = [this](const char* setting) {
    return Report(model_, "a", {"--set", setting}).at_pointer("/regions/1/bound");
  };
  EXPECT_EQ(bound_with("mxu.bf16_rows_per_cycle=0.01"), "mxu");
  EXPECT_EQ(bound_with("hbm.bandwidth_gb_s=5"), "hbm");
  EXPECT_EQ(bound_with("dma.start_cycles=50000"), "latency");
}

TEST_F(CompileTest, DumpsAnIntermediateTensor) {
  EXPECT_EQ(Report(model_, "a", {"--dump", "*h"}).at_pointer("/dumps/0/shape"),
            (boost::json::array{300, 200}));
  EXPECT_THAT(Refusal({"run", model_, "--dump", "*h", "--timing-only"}), HasSubstr("--dump"));
}

TEST_F(CompileTest, SaysWhatTheChipLacks) {
  const std::string large =
      folder_.Write("l.csv", "Layer, M, N, K\nsmall, 8, 8, 8\nlarge, 1024, 1024, 8\n");
  EXPECT_THAT(Refusal({"compile", large, "--set", "hbm.size_mib=1"}),
              testing::ContainsRegex("l.csv:3: .* of HBM.*hbm.size_mib"));
  EXPECT_THAT(Refusal({"compile", model_, "--set", "core.semaphores=16", "--set", "mxu.count=16"}),
              HasSubstr("raise core.semaphores"));
}

}  // namespace
}  // namespace tpuvp
