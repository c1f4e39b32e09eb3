#include <algorithm>
#include <sstream>

#include "tests/firmware/sdk/sdk_fixture.h"

namespace tpuvp {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

using FirmwareProfile = Sdk;

// The tests name its lines.
constexpr char kProgram[] = R"(volatile long sum;
__attribute__((noipa)) void add(long n) {
  sum += n;
}
__attribute__((noipa)) void move(void) {
  tpu_dma(TPU_DMA(0), .source = (uintptr_t)&sum, .destination = TPU_VMEM_BASE, .row_bytes = 8);
  tpu_drain(TPU_DMA(0), 1);
}
void never(void) { sum = 0; }
int main(void) {
  for (long i = 0; i < 100; ++i) add(i);
  move();
  if (sum != 4950)
    puts("wrong");
})";

// Of a line of callgrind_annotate's table, the cycles, instructions and stalls.
std::vector<int64_t> EventsOf(const std::string& table, const std::string& name) {
  const size_t at = table.find(name);
  if (at == std::string::npos) throw std::runtime_error(name + " is not in\n" + table);
  std::string line = table.substr(table.rfind('\n', at) + 1);
  line.erase(std::remove(line.begin(), line.end(), ','), line.end());
  std::istringstream in(line);
  std::vector<int64_t> events(3);
  for (int64_t& event : events) in >> event;
  return events;
}

TEST_F(FirmwareProfile, ValgrindReadsItAndItAddsUpToTheReport) {
  const std::string source = Write(kProgram);
  ASSERT_EQ(Run(source).status, 0);
  const boost::json::value plain = Report();
  ASSERT_EQ(Run(source, {"--profile"}).status, 0);
  EXPECT_EQ(Report().at("cycles"), plain.at("cycles"));
  const ToolResult annotate = RunTool({"callgrind_annotate", "--inclusive=yes", "--threshold=100",
                                       "--show-percs=no", folder_.path() / "out/callgrind.out"},
                                      "/", "valgrind");
  const std::string& table = annotate.out;
  const std::vector<int64_t> total = EventsOf(table, "PROGRAM TOTALS");
  constexpr int64_t kLaunchCycles = 1500;  // 1 us at 1.5 GHz.
  EXPECT_EQ(total[0], plain.at("cycles").as_int64() - kLaunchCycles);
  EXPECT_EQ(total[1], plain.at("instructions").as_int64());
  // All the waiting is for the copy.
  EXPECT_GT(total[2], 100);
  EXPECT_EQ(EventsOf(table, "k.c:main")[2], total[2]);
  EXPECT_EQ(EventsOf(table, "k.c:move")[2], total[2]);
  EXPECT_EQ(EventsOf(table, "  tpu_drain(")[2], total[2]);
  EXPECT_EQ(EventsOf(table, "k.c:add")[2], 0);
  EXPECT_THAT(table, ContainsRegex("=> [^\n]*k.c:add \\(100x\\)"));
}

TEST_F(FirmwareProfile, CoverageCountsLinesOverAllCores) {
  ASSERT_EQ(Run(Write(kProgram), {"--coverage", "--chip", "v4"}).status, 0);
  EXPECT_THAT(ContentsOf(folder_.path() / "out/coverage.info"),
              AllOf(HasSubstr("k.c\n"), HasSubstr("FNDA:200,add\n"), HasSubstr("FNDA:0,never\n"),
                    HasSubstr("FNF:4\nFNH:3\n"), HasSubstr("DA:4,200\n"), HasSubstr("DA:8,2\n"),
                    HasSubstr("DA:10,0\n"), HasSubstr("DA:15,0\n"), Not(HasSubstr("tpu_runtime"))));
}

}  // namespace
}  // namespace tpuvp
