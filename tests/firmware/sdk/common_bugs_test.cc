#include "tests/firmware/sdk/sdk_fixture.h"

namespace tpuvp {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class CommonBugs : public Sdk {
 protected:
  // The declarations are on line 2, and the statements on line 3.
  std::string FailureOf(const std::string& statements, const std::string& declarations = "",
                        const std::vector<std::string>& options = {}) {
    const ToolResult run = Run(
        Write(declarations + "\nint main(void) {" + statements + "; tpu_drain(TPU_DMA(0), 1); }"),
        options);
    EXPECT_EQ(run.status, run.err.empty() ? 0 : 1) << run.err;
    return run.err;
  }

  static std::string Fill(const std::string& destination, int bytes, const std::string& more = "") {
    return "tpu_dma(TPU_DMA(0), .rank = 1, .count = {1}, .pad_before = {1}, .destination = " +
           destination + ", .row_bytes = " + std::to_string(bytes) + more + ");";
  }
};

TEST_F(CommonBugs, ANullPointer) {
  const auto found = AllOf(HasSubstr("k.c:3"), HasSubstr("null pointer"));
  EXPECT_THAT(FailureOf("p[3] = 1", "int* volatile p;"), found);
  EXPECT_THAT(FailureOf("tpu_dma(TPU_DMA(0), .destination = TPU_VMEM_BASE, .row_bytes = 8)"),
              found);
  EXPECT_EQ(FailureOf("p[3] = 1", "int* volatile p;", {"--no-checks"}), "");
}

TEST_F(CommonBugs, AStackThatReachesTheData) {
  const std::string recurse =
      "long down(long n) { volatile char frame[1000]; frame[0] = n; return n ? down(n - 1) + "
      "frame[0] : 0; } void* volatile p;";
  EXPECT_EQ(FailureOf("down(tpu_scalar_bytes() / 1200)", recurse), "");
  const auto found = AllOf(HasSubstr("k.c:2"), HasSubstr("stack overflow"));
  EXPECT_THAT(FailureOf("down(tpu_scalar_bytes() / 1000)", recurse), found);
  EXPECT_THAT(FailureOf("p = malloc(1); down(tpu_scalar_bytes() / 3000)", recurse), found);
}

TEST_F(CommonBugs, ACommandThatRunsPastItsTensorOrBuffer) {
  EXPECT_EQ(FailureOf(Fill("x + 8", 392), "TPU_ARGUMENT(x, TPU_F32, 100);"), "");
  EXPECT_THAT(FailureOf(Fill("x + 8", 393), "TPU_ARGUMENT(x, TPU_F32, 100);"),
              AllOf(HasSubstr("k.c:3"), HasSubstr("1 bytes past tensor 'x'")));
  EXPECT_THAT(FailureOf(Fill("spill", 72), "TPU_HBM_BUFFER(spill, 64);"),
              HasSubstr("8 bytes past buffer 'spill'"));
}

TEST_F(CommonBugs, ACommandThatRunsPastItsAllocation) {
  const std::string allocate = "static tpu_address take(void) { return tpu_vmem_alloc(100); }";
  EXPECT_EQ(FailureOf(Fill("take()", 100), allocate), "");
  const auto found =
      AllOf(HasSubstr("k.c:3"), testing::ContainsRegex("4 bytes past the allocation of .*k.c:2"));
  EXPECT_THAT(FailureOf(Fill("take()", 104), allocate), found);
  EXPECT_THAT(FailureOf(Fill("take()", 104, ", .peer = tpu_peer(!tpu_chip_id(), 0)"), allocate,
                        {"--topology", "2x1"}),
              found);
}

TEST_F(CommonBugs, AResultThatNothingWrote) {
  const std::string result = "TPU_RESULT(y, TPU_F32, 100);";
  EXPECT_THAT(FailureOf("", result),
              AllOf(HasSubstr("k.c:2"), HasSubstr("result 'y' was never written")));
  EXPECT_THAT(FailureOf(Fill("y", 384), result), HasSubstr("16 bytes from its byte 384"));
  // The host reads a replicated result from the first chip, and a sharded one from all.
  const std::string first_chip = "if (tpu_chip_id() == 0) " + Fill("y", 400);
  EXPECT_EQ(FailureOf(first_chip, result, {"--topology", "2x1"}), "");
  EXPECT_THAT(
      FailureOf(first_chip, "TPU_SHARDED_RESULT(y, TPU_F32, 2, 200);", {"--topology", "2x1"}),
      HasSubstr("chip 1"));
}

}  // namespace
}  // namespace tpuvp
