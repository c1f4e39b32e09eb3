#include "models/kernel/queue_unit.h"

#include <gmock/gmock.h>

#include "tests/models/kernel/bench/unit_bench.h"

namespace tpuvp {
namespace {

using testing::ElementsAre;
using testing::Field;

// A command takes m cycles, and lets the next one start after k.
class FakeUnit : public QueueUnit {
 public:
  FakeUnit(const sc_core::sc_module_name& name, RunContext& run, QueueId queue)
      : QueueUnit(name, {&run, 3, 0}, queue, 1, {}) {}

 private:
  Cycle Start(Command& command, Cycle now) override {
    const auto d = command.Read<MatmulDescriptor>();
    if (d.m == 0) throw Fault("no rows");
    command.work.macs = d.m;
    EndAt(command, now + d.m);
    return now + d.k;
  }
  void End(Command& /*command*/, Cycle /*now*/) override {}
};

struct Rig {
  explicit Rig(QueueId id = MxuQueue(0)) : queue(id) { run.chip_count = 4; }

  const Command& Add(uint32_t cycles, uint32_t interval) {
    return bench.Matmul(queue, {0, 0, 0, cycles, interval});
  }

  QueueId queue;
  RunContext run{1500};
  FakeUnit unit{"unit", run, queue};
  UnitBench bench{"bench", unit};
};

auto LandsIn(Cycle cycle) { return Field(&UnitBench::Landed::cycle, cycle); }

TEST(Queue, OverlapsCommandsAndSignalsOnceAllEarlierOnesHaveEnded) {
  Rig rig;
  const Command& first = rig.Add(100, 30);
  rig.bench.Signal(rig.queue, 1);
  const Command& second = rig.Add(100, 30);
  rig.bench.Signal(rig.queue, 1);
  sc_core::sc_start();

  ASSERT_TRUE(rig.bench.done());
  EXPECT_EQ(first.start_cycle, 1);
  EXPECT_EQ(second.start_cycle, 31);
  EXPECT_THAT(rig.bench.signals(), ElementsAre(LandsIn(102), LandsIn(132)));
  const RegionCounters& region = rig.run.regions.at(0);
  EXPECT_EQ(region.first_cycle, 1);
  EXPECT_EQ(region.last_cycle, 131);
  EXPECT_EQ(region.busy_cycles[static_cast<int>(UnitNamed("mxu"))], 130);
  EXPECT_EQ(region.work.macs, 200);
}

TEST(Queue, SplitsItsTimeIntoBusyStalledAndIdle) {
  Rig rig;
  rig.Add(10, 1);
  rig.bench.Wait(rig.queue, 5, 2);
  const Command& held = rig.Add(20, 1);
  rig.bench.SignalAt(30, 5);
  rig.bench.SignalAt(50, 5);
  sc_core::sc_start();

  EXPECT_EQ(held.start_cycle, 51);
  const QueueCounters counters = rig.unit.CountersOf(rig.queue, 100);
  EXPECT_EQ(counters.busy_cycles, 30);
  EXPECT_EQ(counters.stalled_cycles, 40);
  EXPECT_EQ(counters.idle_cycles, 30);
  EXPECT_EQ(counters.stall_cycles[static_cast<int>(StallOn(UnitNamed("scalar")))], 40);
}

TEST(Queue, AnMxuEndsInOrder) {
  Rig rig;
  rig.Add(100, 1);
  const Command& quick = rig.Add(5, 1);
  sc_core::sc_start();
  EXPECT_EQ(quick.end_cycle, 101);
}

TEST(Queue, CopiesEndInAnyOrderButASignalWaitsForAll) {
  Rig rig(DmaQueue(0));
  rig.Add(100, 1);
  const Command& quick = rig.Add(5, 1);
  rig.bench.Signal(rig.queue, 1);
  sc_core::sc_start();
  EXPECT_EQ(quick.end_cycle, 7);
  EXPECT_THAT(rig.bench.signals(), ElementsAre(LandsIn(102)));
}

TEST(Queue, ASlotIsFreeACycleAfterItsEntryEnds) {
  Rig rig;
  rig.run.queue_depth = 2;
  rig.Add(10, 1);
  rig.Add(50, 1);
  const Command& third = rig.Add(10, 1);
  sc_core::sc_start();
  EXPECT_EQ(third.issue_cycle, 12);
  EXPECT_EQ(third.start_cycle, 13);
}

TEST(Queue, AFaultNamesTheCommand) {
  Rig rig;
  rig.Add(10, 7);
  const Command& bad = rig.Add(0, 1);
  sc_core::sc_start();
  const Failure failure = rig.run.failures.first().value();
  EXPECT_EQ(failure.cycle, 8);
  EXPECT_EQ(failure.chip, 3);
  EXPECT_EQ(failure.unit, "mxu0");
  EXPECT_EQ(failure.pc, bad.pc);
  EXPECT_EQ(failure.cause, "no rows");
}

TEST(FailureLog, KeepsTheFirstByCycleChipAndCore) {
  FailureLog log;
  log.Report({FailureKind::kFault, 9, 0, 0});
  log.Report({FailureKind::kFault, 8, 2, 0});
  log.Report({FailureKind::kFault, 8, 1, 1, "", 0, "this one"});
  log.Report({FailureKind::kFault, 8, 3, 0});
  EXPECT_EQ(log.first()->cause, "this one");
}

}  // namespace
}  // namespace tpuvp
