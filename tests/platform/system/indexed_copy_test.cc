#include <fmt/core.h>
#include <gmock/gmock.h>

#include <array>

#include "tests/platform/system/rig/rig.h"

namespace tpuvp {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Words = std::array<int32_t, 4>;

// Its indices are at the start of VMEM.
std::string Indexed(const char* command, const std::string& fields) {
  return fmt::format(
      ".data; .balign 8; rows: .tpu.{0} indices=VMEM_BASE, {1}; .text; li t3, QUEUE_DMA0; "
      "la t4, rows; tpu.{0} t3, t4; signal QUEUE_DMA0, 1; wait 0, 1\n",
      command, fields);
}

// A table of 10 to 13 in HBM, and a list of 20 to 23 in VMEM.
struct TableRig : Rig {
  TableRig(const std::string& code, const Words& indices, SystemOptions options = {})
      : Rig(code, std::move(options)) {
    Put(kVmemBase, indices);
    Put(kHbmBase, {10, 11, 12, 13});
    Put(kVmemBase + 64, {20, 21, 22, 23});
  }
  void Put(uint64_t address, const Words& words) const {
    EXPECT_TRUE(system->Write(0, 0, address, words.data(), sizeof words));
  }
  Words At(uint64_t address) const {
    Words words{};
    EXPECT_TRUE(system->Read(0, 0, address, words.data(), sizeof words));
    return words;
  }
};

constexpr char kFourWords[] =
    "table=HBM_BASE, list=VMEM_BASE+64, row_bytes=4, index_stride=4, list_stride=4, "
    "index_count=4, count=4, index_type=i32";

TEST(IndexedCopy, AGatherGivesZerosForAnIndexOutOfRange) {
  TableRig rig(Indexed("gather", kFourWords), {3, -1, 3, 4});
  EXPECT_EQ(rig.Run().failure_message, "");
  EXPECT_THAT(rig.At(kVmemBase + 64), ElementsAre(13, 0, 13, 0));
}

TEST(IndexedCopy, AScatterLetsTheLaterRowWinAndDropsThoseOutOfRange) {
  TableRig rig(Indexed("scatter", kFourWords), {2, 0, 2, 4});
  EXPECT_EQ(rig.Run().failure_message, "");
  EXPECT_THAT(rig.At(kHbmBase), ElementsAre(21, 11, 22, 13));
}

TEST(IndexedCopy, KeepsWhatSteersATimingOnlyRun) {
  SystemOptions options;
  options.timing_only = true;
  TableRig rig(
      Indexed("gather", kFourWords) + ".tpu.steering ranges=[[HBM_BASE, 16], [VMEM_BASE, 80]]",
      {1, 0, 3, 3}, options);
  EXPECT_EQ(rig.Run().failure_message, "");
  EXPECT_THAT(rig.At(kVmemBase + 64), ElementsAre(11, 10, 13, 13));
}

TEST(IndexedCopy, EachShortRowTakesTheEnginesTime) {
  const auto cycles = [](int count) {
    return std::stoi(InChildProcess([count] {
      const std::string fields = fmt::format(
          "table=HBM_BASE, list=VMEM_BASE+8192, row_bytes=4, index_stride=4, list_stride=4, "
          "index_count=9, count={}, index_type=i32",
          count);
      Rig rig(Indexed("gather", fields), {}, {"v5e", {1, 1}, {"dma.indexed_row_cycles=2.5"}});
      return std::to_string(rig.Run().cycles);
    }));
  };
  EXPECT_EQ(cycles(1100) - cycles(100), 2500);
}

TEST(IndexedCopy, ATableThatLeavesItsMemoryIsAFault) {
  Rig rig(Indexed("scatter",
                  "table=VMEM_BASE, list=HBM_BASE, row_bytes=4, index_stride=1024, "
                  "index_count=1<<30, count=1, index_type=i64"));
  EXPECT_THAT(rig.Run().failure_message, HasSubstr("bad copy: its table"));
}

}  // namespace
}  // namespace tpuvp
