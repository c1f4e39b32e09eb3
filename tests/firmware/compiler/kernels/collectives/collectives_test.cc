#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "firmware/assembler/assembler.h"
#include "firmware/compiler/frontends/model_file.h"
#include "firmware/compiler/ir/graph/builder.h"
#include "firmware/compiler/kernels/collectives/group_grid.h"
#include "firmware/compiler/passes.h"
#include "firmware/elf/elf_reader.h"
#include "models/arch/chip/chip_loader.h"
#include "platform/analysis/checks/checker.h"
#include "tests/platform/system/rig/rig.h"

namespace tpuvp::compiler {
namespace {

using Kind = op::Collective::Kind;
using Data = std::vector<std::vector<uint32_t>>;  // By partition.

constexpr ElementType kU32 = ElementType::kU32;
constexpr Kind kGroupKinds[] = {Kind::kAllReduce, Kind::kAllGather, Kind::kReduceScatter,
                                Kind::kAllToAll, Kind::kBroadcast};

int64_t SizeAfter(const op::Collective& step, int64_t size) {
  if (step.kind == Kind::kAllGather) return size * step.groups[0].size();
  return step.kind == Kind::kReduceScatter ? size / step.groups[0].size() : size;
}

// The definitions in the StableHLO specification.
Data Reference(const op::Collective& step, const Data& in) {
  Data out(in.size(), std::vector<uint32_t>(SizeAfter(step, in[0].size())));
  for (const std::vector<int>& group : step.groups) {
    const size_t part = std::max(in[0].size(), out[0].size()) / group.size();
    for (size_t rank = 0; rank < group.size(); ++rank) {
      std::vector<uint32_t>& result = out[group[rank]];
      for (size_t i = 0; i < result.size(); ++i) {
        if (step.kind == Kind::kAllGather) result[i] = in[group[i / part]][i % part];
        if (step.kind == Kind::kAllToAll) result[i] = in[group[i / part]][rank * part + i % part];
        if (step.kind == Kind::kBroadcast) result[i] = in[group[0]][i];
        if (step.kind == Kind::kPermute && rank == 1) result[i] = in[group[0]][i];
        if (step.kind != Kind::kAllReduce && step.kind != Kind::kReduceScatter) continue;
        const size_t from = step.kind == Kind::kAllReduce ? i : rank * part + i;
        for (const int member : group) result[i] += in[member][from];
      }
    }
  }
  return out;
}

std::string TimingOf(const Outcome& outcome) {
  std::string text = fmt::format("cycles {}", outcome.cycles);
  for (const ChipOutcome& chip : outcome.chips) {
    for (const CoreOutcome& core : chip.cores) {
      text += fmt::format(" {}", core.exit_cycle.value());
      for (const QueueCounters& queue : core.queues) text += fmt::format(" {}", queue.busy_cycles);
    }
    for (const LinkOutcome& link : chip.links) text += fmt::format(" {}", link.stalled_cycles);
  }
  return text;
}

// Collectives in a row, on (position + 1) * (partition * 1000 + 7).
struct Trial {
  Machine machine;
  int64_t elements = 0;
  std::vector<op::Collective> steps;
  int repeats = 1;
  Jitter jitter;
  // If there are any, their result is added to that of the steps, and so is 81 times the data.
  std::vector<op::Collective> beside;
  int shards_per_chip = 1;

  Data Expected(int chips) const {
    Data shards(chips, std::vector<uint32_t>(elements));
    for (int chip = 0; chip < chips; ++chip) {
      for (int64_t i = 0; i < elements; ++i) shards[chip][i] = (i + 1) * (chip * 1000 + 7);
    }
    for (int i = 0; i < repeats; ++i) {
      const Data before = shards;
      Data other = shards;
      for (const op::Collective& step : steps) shards = Reference(step, shards);
      for (const op::Collective& step : beside) other = Reference(step, other);
      for (int chip = 0; chip < chips && !beside.empty(); ++chip) {
        for (int64_t j = 0; j < elements; ++j)
          shards[chip][j] += other[chip][j] + 81 * before[chip][j];
      }
    }
    return shards;
  }

  static Value AddChain(GraphBuilder& builder, const std::vector<op::Collective>& chain,
                        Value data) {
    const RegionBody add = [&](const Values& terms) {
      return Values{builder.Lane("v.add", kU32, terms)};
    };
    for (const op::Collective& step : chain) {
      const TensorType type = {kU32, {SizeAfter(step, data.shape()[0])}};
      const bool reduces = step.kind == Kind::kAllReduce || step.kind == Kind::kReduceScatter;
      data = reduces ? builder.AddCombining(step, {data}, {type}, add)[0]
                     : builder.Add(step, {data}, type);
    }
    return data;
  }

  Value AddSteps(GraphBuilder& builder, Value data) const {
    const Value result = AddChain(builder, steps, data);
    if (beside.empty()) return result;
    const Value other = AddChain(builder, beside, data);
    for (int i = 0; i < 4; ++i)
      data = builder.Barrier(builder.Lane("v.mul", kU32, {data, builder.Splat(data.type(), 3)}));
    return builder.Lane("v.add", kU32, {builder.Lane("v.add", kU32, {result, other}), data});
  }

  Graph Build(const ChipConfig& chip, int chips) const {
    GraphBuilder builder("test.mlir", LimitsOf(chip, chips));
    builder.StartOrigin({"test", "test", "test.mlir:1", 1});
    const auto apply = [&](const char* mnemonic, Value value, uint32_t constant,
                           ElementType type = kU32) {
      return builder.Lane(mnemonic, type, {value, builder.Splat(value.type(), constant)});
    };
    const Value factor = apply("v.add", apply("v.mul", builder.PartitionId(), 1000), 7);
    Value data = builder.Lane(
        "v.mul", kU32,
        {apply("v.add", builder.Iota({elements}, 0), 1), builder.View(factor, {elements}, {})});
    const RegionBody goes_on = [&](const Values& carries) {
      return Values{apply("v.lt", carries[0], repeats, ElementType::kI1)};
    };
    const RegionBody turn = [&](const Values& carries) {
      return Values{apply("v.add", carries[0], 1), AddSteps(builder, carries[1])};
    };
    data = repeats == 1 ? AddSteps(builder, data)
                        : builder.While({builder.Splat({kU32, {}}, 0), data}, goes_on, turn)[1];
    builder.manifest().tensors.push_back({TensorRole::kResult, "y", kU32, data.shape()});
    builder.manifest().mesh = {chips};
    return builder.Finish({data});
  }

  // Gives "ok" or what went wrong; or, if asked to, the run's timing instead of "ok".
  std::string RunHere(SystemOptions options, bool tells_timing) const {
    const ChipConfig chip = LoadChip(machine.chip, machine.settings);
    const Topology topology(machine.shape, chip.ici);
    const int shards = topology.chip_count() * shards_per_chip;
    const Firmware firmware = CompileGraph(Build(chip, shards), chip, topology);
    const ProgramImage program = ReadElf(firmware.Assemble("test.s"), "test.elf");
    options.jitter = jitter;
    System system(chip, topology, program, options);
    system.Run();
    if (system.outcome().failure) return system.outcome().failure_message;
    const Manifest& manifest = program.manifest;
    const Data expected = Expected(shards);
    for (int i = 0; i < topology.chip_count(); ++i) {
      const int position = manifest.placement.empty() ? i : manifest.placement[i];
      std::vector<uint32_t> shard;
      for (int core = 0; core < shards_per_chip; ++core) {
        const std::vector<uint32_t>& own = expected[position * shards_per_chip + core];
        shard.insert(shard.end(), own.begin(), own.end());
      }
      std::vector<uint32_t> got(shard.size());
      if (!system.Read(i, 0, manifest.tensors[0].address, got.data(), 4 * got.size()) ||
          got != shard) {
        return fmt::format("chip {} is wrong", i);
      }
    }
    return tells_timing ? TimingOf(system.outcome()) : "ok";
  }

  // With the race and leftover checks on.
  std::string Run() const {
    SystemOptions options;
    options.make_checker = MakeChecker;
    return InChildProcess([&] { return RunHere(options, false); });
  }
};

Groups Split(const std::vector<int>& chips, size_t size) {
  Groups groups;
  for (size_t i = 0; i < chips.size(); i += size) {
    groups.emplace_back(chips.begin() + i, chips.begin() + i + size);
  }
  return groups;
}

// Counts down the columns of a matrix of chips with this many rows.
Groups Strided(int chips, size_t size, int rows = 1) {
  std::vector<int> order(chips);
  for (int i = 0; i < chips; ++i) order[i] = i % rows * (chips / rows) + i / rows;
  return Split(order, size);
}

Groups Shuffled(int chips, size_t size, unsigned seed) {
  std::vector<int> order(chips);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::mt19937(seed));
  return Split(order, size);
}

void ExpectEveryKindRight(Machine machine, const Groups& groups, int64_t part,
                          int shards_per_chip = 1) {
  machine.settings.emplace_back();
  for (const char* algorithm : {"auto", "ring", "direct"}) {
    machine.settings.back() = fmt::format("compiler.collective_algorithm={}", algorithm);
    for (const Kind kind : kGroupKinds) {
      const bool divides = kind == Kind::kReduceScatter || kind == Kind::kAllToAll;
      const int64_t whole = part * groups[0].size() + (divides ? 0 : 1);
      Trial trial = {machine, kind == Kind::kAllGather ? part : whole, {{kind, groups}}};
      trial.shards_per_chip = shards_per_chip;
      EXPECT_EQ(trial.Run(), "ok") << algorithm << ", kind " << static_cast<int>(kind);
    }
  }
}

TEST(Collectives, OnAnOddMesh) { ExpectEveryKindRight({"v4", {3, 2, 2}}, Strided(12, 12), 37); }

TEST(Collectives, OnATorusWhoseRanksRunAlongXFirst) {
  ExpectEveryKindRight({"v5e", {3, 4}, {"ici.wrap=always"}}, Strided(12, 12, 3), 300);
}

TEST(Collectives, OnLinesOfAPlacedMesh) {
  ExpectEveryKindRight({"v5e", {5, 2}, {"compiler.mesh_order=yxz"}}, Strided(10, 5), 1);
}

TEST(Collectives, OnScatteredGroups) {
  ExpectEveryKindRight({"v4", {2, 2, 2}}, Shuffled(8, 4, 1), 130);
}

TEST(Collectives, InGroupsOfOneChip) { ExpectEveryKindRight({"v5e", {2, 1}}, Strided(2, 1), 9); }

TEST(Collectives, InManyChunksThroughASmallVmem) {
  ExpectEveryKindRight({"v5e", {2, 4}, {"vmem.size_kib=512"}}, Strided(8, 8), 20011);
}

TEST(Collectives, AmongCores) {
  ExpectEveryKindRight({"7x", {2, 2}}, Strided(8, 8), 130, /*shards_per_chip=*/2);
  ExpectEveryKindRight({"7x", {3, 1}}, Strided(6, 3, 3), 37, /*shards_per_chip=*/2);
}

TEST(Collectives, BesideEachOtherAndInsideTheLoopsOfKernels) {
  for (const char* chip : {"v5e", "v5p"}) {
    Trial trial = {{chip, {2, 3}, {"vmem.size_kib=2048", "compiler.collective_algorithm=ring"}},
                   6 * 30011,
                   {{Kind::kReduceScatter, Strided(6, 3)}, {Kind::kAllGather, Strided(6, 3)}},
                   /*repeats=*/2,
                   /*jitter=*/{1, 5000},
                   {{Kind::kAllReduce, Strided(6, 2, 2)}, {Kind::kAllToAll, Strided(6, 2, 2)}}};
    EXPECT_EQ(trial.Run(), "ok") << chip;
  }
}

TEST(Collectives, ChipsThatNobodySendsToGetZeros) {
  const Machine machine = {"v4", {2, 3}};
  EXPECT_EQ((Trial{machine, 50, {{Kind::kPermute, {{0, 5}, {5, 1}, {2, 2}}}}}.Run()), "ok");
  EXPECT_EQ((Trial{machine, 50, {{Kind::kBroadcast, {{4, 1, 2}}}}}.Run()), "ok");
}

TEST(Collectives, ManyInARowFinishOnATwistedTorusWhoeverArrivesFirst) {
  Trial trial = {{"v4", {2, 2, 4}, {"ici.wrap=always", "ici.twisted=true", "ici.buffer_bytes=512"}},
                 16 * 40};
  trial.steps = {{Kind::kAllReduce, Strided(16, 4)},
                 {Kind::kAllToAll, Strided(16, 16)},
                 {Kind::kReduceScatter, Shuffled(16, 8, 2)},
                 {Kind::kPermute, {{0, 9}, {9, 3}, {3, 0}, {7, 8}, {8, 7}}},
                 {Kind::kAllGather, Strided(16, 8, 4)},
                 {Kind::kBroadcast, Strided(16, 2, 2)},
                 {Kind::kAllReduce, Strided(16, 16)}};
  trial.repeats = 3;
  trial.machine.settings.emplace_back();
  for (const char* algorithm : {"auto", "ring"}) {
    trial.machine.settings.back() = fmt::format("compiler.collective_algorithm={}", algorithm);
    for (const uint64_t seed : {1, 2}) {
      trial.jitter = {seed, 20000};
      EXPECT_EQ(trial.Run(), "ok") << algorithm << ", seed " << seed;
    }
  }
}

TEST(Collectives, ChipsThatRunAheadOfTheKernelTakeTheSameCycles) {
  const Trial trial = {{"v4", {3, 2, 2}, {"ici.wrap=always", "ici.buffer_bytes=2048"}},
                       12 * 3000,
                       {{Kind::kAllToAll, Strided(12, 12)},
                        {Kind::kAllReduce, Shuffled(12, 6, 3)},
                        {Kind::kReduceScatter, Strided(12, 12)}}};
  const auto timing_with = [&](int run_ahead_from_chips) {
    SystemOptions options;
    options.run_ahead_from_chips = run_ahead_from_chips;
    return InChildProcess([&] { return trial.RunHere(options, true); });
  };
  const std::string in_step = timing_with(13);
  EXPECT_THAT(in_step, testing::StartsWith("cycles"));
  EXPECT_EQ(timing_with(12), in_step);
}

TEST(GroupGrid, FoldsALineSoThatNoStepIsLong) {
  const Topology line({6, 1}, LoadChip("v5e").ici);
  const GroupGrid grid = GridsOf(Strided(6, 6), {line}, false)[0];
  EXPECT_THAT(grid.chips, testing::ElementsAre(0, 2, 4, 5, 3, 1));
  EXPECT_EQ(grid.rings[0].ring_hops, 2);
}

TEST(GroupGrid, HasARingForEachAxisOnlyIfRanksFollowTheAxes) {
  const Topology cube({4, 4, 4}, LoadChip("v4").ici);
  EXPECT_EQ(GridsOf(Strided(64, 64, 4), {cube}, true)[0].rings.size(), 3);
  EXPECT_EQ(GridsOf(Strided(64, 16), {cube}, true)[0].rings.size(), 2);
  EXPECT_EQ(GridsOf(Shuffled(64, 64, 1), {cube}, true)[0].rings.size(), 1);
  EXPECT_EQ(GridsOf(Shuffled(64, 64, 1), {cube}, false)[0].rings.size(), 3);
}

}  // namespace
}  // namespace tpuvp::compiler
