#include "models/vector/vector_unit.h"

#include <gmock/gmock.h>

#include <cstring>
#include <numeric>
#include <random>

#include "models/arch/chip/chip_loader.h"
#include "models/arch/numerics/bits.h"
#include "models/vector/interpreter.h"
#include "models/vector/slices.h"
#include "support/host_threads.h"
#include "tests/models/kernel/compute_bench/compute_bench.h"
#include "tests/models/vector/programs.h"

namespace tpuvp::programs {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using T = ElementType;
using Program = std::vector<VectorInstruction>;
using Operands = std::vector<VectorOperand>;
using Memory = std::vector<uint32_t>;

constexpr VectorOperand Ints(int word, int lane, int sublane = 0, int plane = 0) {
  return View(4 * word, T::kI32, 4 * lane, 4 * sublane, 4 * plane);
}

constexpr VectorOperand Table(int word, int stride, uint32_t count) {
  VectorOperand operand = Ints(word, 0);
  operand.index_stride = 4 * stride;
  operand.index_count = count;
  return operand;
}

std::vector<uint8_t> DescriptorBytes(VectorDescriptor tile, const Operands& operands) {
  tile.operand_count = operands.size();
  std::vector<uint8_t> bytes(sizeof tile + operands.size() * sizeof(VectorOperand));
  std::memcpy(bytes.data(), &tile, sizeof tile);
  std::copy_n(reinterpret_cast<const uint8_t*>(operands.data()), bytes.size() - sizeof tile,
              bytes.begin() + sizeof tile);
  return bytes;
}

// On a unit of 4 lanes and 2 sublanes.
void RunBytes(const std::vector<uint8_t>& descriptor, const std::vector<uint64_t>& words,
              Memory& memory) {
  const VectorConfig unit{4, 2};
  VectorCommand command;
  DecodeVectorCommand(descriptor.data(), words, command);
  MeasureVectorCommand(unit, command, static_cast<int64_t>(memory.size()) * 4);
  RunVectorCommand(unit, command, reinterpret_cast<uint8_t*>(memory.data()));
}

// Runs over a memory in which word i holds i, and gives the words from 100 on.
Memory Results(size_t count, const VectorDescriptor& tile, const Operands& operands,
               const Program& program) {
  Memory memory(100 + count);
  std::iota(memory.begin(), memory.end(), 0);
  RunBytes(DescriptorBytes(tile, operands), Words(program), memory);
  return {memory.begin() + 100, memory.end()};
}

std::string FaultOf(const VectorDescriptor& tile, const Operands& operands,
                    const Program& program) {
  try {
    Results(0, tile, operands, program);
  } catch (const Fault& fault) {
    return fault.what();
  }
  return "";
}

TEST(VectorThreads, ShareOnlySlicesThatCannotSeeEachOther) {
  struct Case {
    Operands operands;
    Program program;
    bool is_shared;
  };
  constexpr int kOut = 1 << 17;
  const Program doubles = {Load(0, 0), Op("v.add", 0, 0, 0), Store(0, 1)};
  const Case cases[] = {{{Ints(0, 1, 300), Ints(kOut, 1, 300)}, doubles, true},
                        {{Ints(0, 1, 300), Ints(0, 1, 300)}, doubles, true},
                        {{Ints(0, 1, 300), Ints(kOut, 201, 1)}, doubles, true},
                        {{Ints(0, 1, 300), Ints(300, 1, 300)}, doubles, false},
                        {{Ints(0, 1, 300), Ints(kOut, 1, 1)}, doubles, false},
                        {{Ints(0, 1, 300), Ints(kOut, 1, 300)},
                         {Load(0, 0), Op("v.add", 1, 1, 0), Store(1, 1)},
                         false}};
  const VectorConfig unit{16, 8};
  HostThreads threads(3);
  for (const Case& each : cases) {
    VectorCommand command{Tile(300, 201), each.operands, {}, each.program};
    EXPECT_EQ(IndependentSlicesOf(unit, command).has_value(), each.is_shared) << &each - cases;
    Memory alone(2 * kOut);
    std::iota(alone.begin(), alone.end(), 0);
    Memory shared = alone;
    RunVectorCommand(unit, command, reinterpret_cast<uint8_t*>(alone.data()));
    RunVectorCommand(unit, command, reinterpret_cast<uint8_t*>(shared.data()), false, {}, &threads);
    EXPECT_TRUE(shared == alone) << &each - cases;
  }
}

TEST(VectorProgram, FollowsStridesAndStopsAtTheTilesEdge) {
  // Transposed, plus a reversed row that all rows share. The output's rows have a gap.
  EXPECT_THAT(
      Results(18, Tile(5, 3), {Ints(0, 3, 1), Ints(50, -1), Ints(100, 1, 6)},
              {Load(1, 0), Load(2, 1), Op("v.add", 1, 1, 2), Store(1, 2)}),
      ElementsAre(50, 52, 54, 56, 58, 105, 51, 53, 55, 57, 59, 111, 52, 54, 56, 58, 60, 117));
}

TEST(VectorProgram, ASweepReducesAndInactiveLanesKeepTheirValues) {
  const Program sum_rows = {With(0, Op("v.move", 1), ConstantSource::kA),
                            Sweep(1),
                            Load(2, 0),
                            Op("v.add", 1, 1, 2),
                            Op("v.next"),
                            Op("v.reduce.add", 1, 1),
                            Store(1, 1)};
  EXPECT_THAT(Results(3, Tile(6, 3), {Ints(0, 1, 10), Ints(100, 0, 1)}, sum_rows),
              ElementsAre(15, 75, 135));
  EXPECT_THAT(Results(3, Tile(3, 3), {Ints(0, 1, 10), Ints(100, 0, 1)}, sum_rows),
              ElementsAre(3, 33, 63));
}

TEST(VectorProgram, RegistersStartAtZeroAndCarryOver) {
  EXPECT_THAT(Results(6, Tile(2, 1, 3), {Ints(1, 1, 0, 10), Ints(100, 1, 0, 2)},
                      {Load(1, 0), Op("v.add", 2, 2, 1), Store(2, 1)}),
              ElementsAre(1, 2, 12, 14, 33, 36));
}

TEST(VectorProgram, ReducesOnlyActiveSublanes) {
  EXPECT_THAT(Results(6, Tile(2, 3), {Ints(0, 1, 10), Ints(100, 1, 2)},
                      {Load(1, 0), With(1, Op("v.reduce.add", 1, 1)), Store(1, 1)}),
              ElementsAre(10, 12, 10, 12, 20, 21));
}

TEST(VectorProgram, IotaCountsAlongTheTileAndTheLastLaneWinsAStore) {
  for (const auto& [axis, last] : {std::pair{0, 5}, {1, 2}, {2, 1}, {5, 0}}) {
    EXPECT_THAT(
        Results(1, Tile(6, 3, 2), {Ints(100, 0)}, {With(axis, Op("v.iota", 1)), Store(1, 0)}),
        ElementsAre(last));
  }
}

TEST(VectorProgram, PermutesModuloTheVectorActiveOrNot) {
  const auto rotate = [](uint32_t axis) -> Program {
    return {Load(1, 0), With(axis, Op("v.iota", 2)), With(1, Op("v.add", 2, 2), ConstantSource::kB),
            With(axis, Op("v.permute", 1, 1, 2)), Store(1, 1)};
  };
  const Operands operands = {Ints(10, 1, 10), Ints(100, 1, 2)};
  EXPECT_THAT(Results(3, Tile(3), operands, rotate(0)), ElementsAre(11, 12, 0));
  // The second vector's third lane still holds what the first vector left.
  EXPECT_THAT(Results(6, Tile(6), operands, rotate(0)), ElementsAre(11, 12, 13, 10, 15, 13));
  EXPECT_THAT(Results(4, Tile(2, 2), operands, rotate(1)), ElementsAre(20, 21, 10, 11));
}

TEST(VectorProgram, IndicesOutOfRangeGatherZeroAndScatterNothing) {
  EXPECT_THAT(Results(5, Tile(5), {Ints(0, 1), Table(30, 10, 3), Ints(100, 1)},
                      {Load(1, 0), With(1, Op("v.gather", 1, 0, 1)), Store(1, 2)}),
              ElementsAre(30, 40, 50, 0, 0));
  EXPECT_THAT(Results(4, Tile(5), {Ints(0, 1), Table(103, -1, 3)},
                      {Load(1, 0), With(1, Op("v.scatter", 0, 1, 1))}),
              ElementsAre(100, 2, 1, 0));
}

TEST(VectorProgram, SumsFloatsByFoldingInHalf) {
  Memory memory;
  for (const float value : {0x1p24F, 1.0F, -0x1p24F, 1.0F})
    memory.push_back(BitCast<uint32_t>(value));
  RunBytes(DescriptorBytes(Tile(4), {Ints(0, 1)}),
           Words({Load(1, 0), Op("v.reduce.fadd", 1, 1), Store(1, 0)}), memory);
  EXPECT_EQ(BitCast<float>(memory[3]), 2);
}

TEST(VectorProgram, FaultsNameTheirCause) {
  const Operands one = {Ints(0, 1)};
  EXPECT_THAT(FaultOf(Tile(4), one, {Load(1, 0), {0x7f}}), HasSubstr("instruction 1 of"));
  EXPECT_THAT(FaultOf(Tile(4), one, {Load(1, 1)}), HasSubstr("v.load names operand 1"));
  EXPECT_THAT(FaultOf(Tile(4), one, {Op("v.param")}), HasSubstr("names parameter 0"));
  EXPECT_THAT(FaultOf(Tile(4), one, {With(2, Op("v.permute"))}), HasSubstr("names axis 2"));
  EXPECT_THAT(FaultOf(Tile(4), one, {Op("v.next")}), HasSubstr("no v.sweep"));
  EXPECT_THAT(FaultOf(Tile(4), one, {Sweep(1)}), HasSubstr("no v.next"));
  EXPECT_THAT(FaultOf(Tile(4), one, {Sweep(1), Op("v.next"), Sweep(2)}), HasSubstr("other axes"));
  EXPECT_THAT(FaultOf(Tile(4), one, {With(0, Op("v.exp"), ConstantSource::kB)}),
              HasSubstr("constant"));
  EXPECT_THAT(FaultOf(Tile(4), {View(0, T::kI64, 8)}, {}), HasSubstr("wider than a lane"));
  EXPECT_THAT(FaultOf(Tile(~0U, ~0U, ~0U), {}, {}), HasSubstr("the limit is"));
  EXPECT_THAT(FaultOf(Tile(101), one, {Load(1, 0)}), HasSubstr("operand 0 is out of range"));
  EXPECT_THAT(FaultOf(Tile(4), {Table(0, 1, 101)}, {Op("v.gather")}), HasSubstr("out of range"));
  EXPECT_EQ(FaultOf(Tile(100), one, {Load(1, 0)}), "");
  EXPECT_EQ(FaultOf(Tile(101), one, {Load(1, 0), Sweep(1), Op("v.next")}), "");
  EXPECT_EQ(FaultOf(Tile(101, 0), one, {Load(1, 0)}), "");
}

// The sanitizers see any access outside the memory.
TEST(VectorProgram, ACorruptCommandFaultsOrRuns) {
  std::mt19937 random(1);
  int faults = 0;
  for (int i = 0; i < 3000; ++i) {
    std::vector<uint8_t> descriptor =
        DescriptorBytes(Tile(6, 3, 2), {Ints(0, 1, 6, 18), Table(0, 1, 50)});
    std::vector<uint64_t> words =
        Words({Sweep(1), Load(1, 0), With(1, Op("v.gather", 2, 0, 1)), Op("v.permute", 1, 2, 1),
               Op("v.next"), Op("v.reduce.max", 1, 1), Store(1, 0)});
    if (i % 2 == 0) descriptor[random() % descriptor.size()] = random();
    if (i % 2 == 1) words[random() % words.size()] ^= uint64_t{1} << random() % 36;
    descriptor.resize(1 << 14);  // Room for any count of operands.
    Memory memory(256, 3);
    try {
      RunBytes(descriptor, words, memory);
    } catch (const Fault&) {
      ++faults;
    }
  }
  EXPECT_THAT(faults, testing::AllOf(testing::Gt(500), testing::Lt(2500)));
}

// Slots: 2 ALU, 1 load, 1 store. Transcendental 2 and 7, cross-lane 4 and 79, latency 10.
constexpr VectorConfig kUnit{128, 8, 2, 1, 1, 10, 2, 7, 4, 79, 128, 5, 20};

TEST(VectorTiming, IsTheBusiestSlotPlusTheLongestChain) {
  const auto cycles = [](const VectorOperand& operand, const Program& program) {
    return TimeVector(kUnit, Tile(1200, 75), &operand, program).Cycles();  // 10 x 10 vectors.
  };
  const VectorOperand dense = Ints(0, 1, 1200);
  const VectorInstruction add = Op("v.fadd", 1, 1, 1);
  EXPECT_EQ(cycles(dense, {Load(1, 0), add, Store(1, 0)}), 100 + 10 + 3);
  EXPECT_EQ(cycles(dense, {Load(1, 0), add, add, add, Store(1, 0)}), 150 + 10 + 5);
  EXPECT_EQ(cycles(dense, {Load(1, 0), Op("v.exp", 1, 1), add}), 200 + 10 + 9);
  EXPECT_EQ(cycles(dense, {Op("v.exp", 1, 1), Op("v.exp", 2, 2)}), 400 + 10 + 7);
  EXPECT_EQ(cycles(dense, {Op("v.reduce.fadd")}), 400 + 10 + 79);
  EXPECT_EQ(cycles(dense, {With(1, Op("v.reduce.fadd"))}), 300 + 10 + 6);
  EXPECT_EQ(cycles(dense, {Sweep(1), add, Op("v.next"), Op("v.reduce.fadd", 1, 1)}), 50 + 10 + 80);
  EXPECT_EQ(cycles(Ints(0, 0, 1), {Load(1, 0)}), 100 + 10 + 1);
  EXPECT_EQ(cycles(Ints(0, 75, 1), {Load(1, 0)}), 400 + 10 + 80);
  EXPECT_EQ(cycles(Ints(0, 2, 2400), {Load(1, 0)}), 800 + 10 + 8);
  EXPECT_EQ(cycles(dense, {Op("v.scatter")}), 800 + 10 + 8);
  EXPECT_EQ(cycles(View(0, T::kF16, 2, 2400), {Load(1, 0), Store(1, 0)}), 2500 + 10 + 2);
}

TEST(VectorUnit, RunsCommandsInTurnAndNamesTheFirstInfinity) {
  ChipConfig chip = LoadChip("v4", {});
  chip.vector = kUnit;
  ComputeBench around("around", chip);
  VectorUnit unit("vector", around.place(), around.chip);
  UnitBench core("core", unit);
  around.Connect(unit.vmem);

  const VectorOperand x = View(0, T::kF32, 4, 1200);
  const Command& fill = core.Vector(
      Tile(300, 20), Words({Op("v.iota", 1), Op("v.cvt.f32.i32", 1, 1), Store(1, 0)}), {x});
  const Command& scale = core.Vector(
      Tile(300, 20), Words({Load(1, 0), Op("v.param", 2), Op("v.fmul", 1, 1, 2), Store(1, 0)}), {x},
      {BitCast<uint32_t>(0x1p120F)});
  core.Signal(kVectorQueue, 1);
  ASSERT_EQ(around.Run(), "");

  EXPECT_EQ(fill.end_cycle, 1 + 9 + 10 + 3);
  EXPECT_EQ(scale.end_cycle, fill.end_cycle + 9 + 10 + 3);
  EXPECT_EQ(core.signals().at(0).cycle, scale.end_cycle + 1);
  EXPECT_EQ(scale.work.vector_ops, 4 * 6000);
  EXPECT_EQ(ReadAs<float>(around.Vmem() + 19 * 1200 + 3 * 4), 0x3p120F);
  EXPECT_THAT(around.non_finite_addresses, ElementsAre(kVmemBase + 256 * 4));
}

}  // namespace
}  // namespace tpuvp::programs
