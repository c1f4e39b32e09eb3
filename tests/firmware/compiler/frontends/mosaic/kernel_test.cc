#include <gmock/gmock.h>

#include <boost/json/parse.hpp>
#include <cstring>

#include "tests/harness/files.h"
#include "tests/harness/process.h"

namespace tpuvp {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

constexpr int kRows = 8;
constexpr int kColumns = 128;

// One of the kernels beside this file, which a test may edit.
class KernelRun {
 public:
  explicit KernelRun(const std::string& name)
      : text_(ContentsOf(SourceFolder() / "scenarios/pallas" / name)) {}

  KernelRun& Replace(const std::string& old, const std::string& with) {
    text_.replace(text_.find(old), old.size(), with);
    return *this;
  }

  std::string TakeLineWith(const std::string& part) {
    const size_t first = text_.rfind('\n', text_.find(part));
    std::string line = text_.substr(first, text_.find('\n', first + 1) - first);
    text_.erase(first, line.size());
    return line;
  }

  // Gives what it printed as errors.
  std::string Run(int status = 0, std::vector<std::string> words = {}) {
    words.insert(words.begin(),
                 {"run", folder_.Write("model.mlir", text_), "--out", folder_.path() / "out"});
    const ToolResult result = RunTpuvp(words);
    EXPECT_EQ(result.status, status) << result.err;
    return result.err;
  }

  // The first element of each row of the result.
  std::vector<float> Rows() const {
    const std::string bytes = ContentsOf(folder_.path() / "out/result0.npy");
    std::vector<float> rows(kRows);
    for (int row = 0; row < kRows; ++row) {
      std::memcpy(&rows[row], &bytes[bytes.size() - (kRows - row) * kColumns * sizeof(float)],
                  sizeof(float));
    }
    return rows;
  }

  std::string Report() const { return ContentsOf(folder_.path() / "out/report.json"); }
  int64_t At(std::string_view pointer) const {
    return boost::json::parse(Report()).at_pointer(pointer).to_number<int64_t>();
  }

 private:
  std::string text_;
  ScratchFolder folder_;
};

TEST(PallasKernel, FollowsItsIndexMapOnOneCoreOrTwo) {
  for (const char* chip : {"v5e", "v4"}) {
    KernelRun kernel("summed_blocks.mlir");
    kernel.Run(0, {"--chip", chip});
    // 8 (2 + 2 + 0 + 3) + 4 row
    EXPECT_THAT(kernel.Rows(), testing::ElementsAre(56, 60, 64, 68, 72, 76, 80, 84));
  }
}

TEST(PallasKernel, CopiesABlockOnlyWhenItsIndexChanges) {
  KernelRun repeating("summed_blocks.mlir");
  KernelRun changing("summed_blocks.mlir");
  repeating.Run();
  changing.Replace("[2, 2, 0, 3]", "[2, 1, 0, 3]").Run();
  constexpr const char* kRead = "/memories/hbm/read_bytes";
  EXPECT_EQ(changing.At(kRead) - repeating.At(kRead), kRows * kColumns * 4);
}

TEST(PallasKernel, TakesLongerWithOneBufferThanWithTwo) {
  KernelRun two("summed_blocks.mlir");
  KernelRun one("summed_blocks.mlir");
  two.Run();
  one.Replace("{transform", "{pipeline_mode = #tpu.pipeline_mode<synchronous>, transform").Run();
  EXPECT_EQ(one.Rows(), two.Rows());
  EXPECT_GT(one.At("/cycles"), two.At("/cycles"));
}

TEST(PallasKernel, TakesTheSameCyclesWithoutValues) {
  KernelRun with("summed_blocks.mlir");
  KernelRun without("summed_blocks.mlir");
  with.Run();
  without.Run(0, {"--timing-only"});
  EXPECT_EQ(without.At("/cycles"), with.At("/cycles"));
}

TEST(PallasKernel, NamesRegionsAfterItsScopes) {
  KernelRun kernel("summed_blocks.mlir");
  kernel.Run();
  EXPECT_THAT(kernel.Report(), HasSubstr("sum/accumulate/store"));
  EXPECT_THAT(kernel.Report(), HasSubstr("sum/input 0"));
}

TEST(PallasKernel, CarriesAVectorRoundALoopAfterItsOwnCopy) {
  KernelRun kernel("own_copy.mlir");
  kernel.Run();
  EXPECT_THAT(kernel.Rows(), testing::ElementsAre(0, 8, 16, 24, 32, 40, 48, 56));
}

TEST(PallasKernel, RacesIfItWaitsLate) {
  KernelRun kernel("own_copy.mlir");
  const std::string wait = kernel.TakeLineWith("tpu.wait_dma2");
  const std::string message = kernel.Replace("\"func.return\"", wait + "\n\"func.return\"").Run(1);
  EXPECT_THAT(message, HasSubstr("race on VMEM"));
  EXPECT_THAT(message, ContainsRegex("kernels.py:11: [^\n]* writes 4096 bytes"));
  EXPECT_THAT(message, ContainsRegex("kernels.py:13: [^\n]* reads 4096 bytes"));
}

TEST(PallasKernel, DeadlocksIfItWaitsForNothing) {
  KernelRun kernel("own_copy.mlir");
  kernel.TakeLineWith("tpu.enqueue_dma");
  EXPECT_THAT(kernel.Run(1), ContainsRegex("deadlock.*kernels.py:12"));
}

TEST(PallasKernel, StopsAtAnIndexOutOfRange) {
  EXPECT_THAT(KernelRun("summed_blocks.mlir").Replace("0, 3]", "0, 4]").Run(1),
              HasSubstr("kernels.py:30: an index map gives a block outside its array"));
  EXPECT_THAT(KernelRun("own_copy.mlir").Replace("(%x, %0, %0)", "(%x, %1, %0)").Run(1),
              HasSubstr("kernels.py:11: an index of the kernel is out of range"));
}

TEST(PallasKernel, IsRefusedWithTheCause) {
  const auto error_with = [](const std::string& old, const std::string& with) {
    return KernelRun("summed_blocks.mlir").Replace(old, with).Run(2);
  };
  EXPECT_THAT(
      error_with("12288", "12287"),
      HasSubstr(
          "needs 12 KiB of VMEM for blocks and 0 KiB for scratch, but its vmem_limit_bytes is"));
  EXPECT_THAT(error_with("arith.addf", "tpu.frobnicate"),
              ContainsRegex("model.mlir:22: .*tpu.frobnicate is not supported.*kernels.py:21"));
  EXPECT_THAT(error_with("\"kernel0\"}", "\"TUzvUg\"}"), HasSubstr("tpuvp.export"));
  EXPECT_THAT(error_with("(%old, %block)", "(%old, %x)"),
              HasSubstr("a scalar or a vector is expected"));
  EXPECT_THAT(error_with("array<i64: 8, 128>", "array<i64: 16, 128>"),
              HasSubstr("a block does not suit its array"));
}

}  // namespace
}  // namespace tpuvp
