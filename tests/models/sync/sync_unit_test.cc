#include "models/sync/sync_unit.h"

#include <gmock/gmock.h>

#include <tuple>

namespace tpuvp {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using Kind = SyncRequest::Kind;

RunContext TwoChipsOfTwoCores() {
  RunContext run(1000);
  run.chip_count = run.cores_per_chip = 2;
  return run;
}

// Stands for everything around core 0's sync unit.
class Surroundings : public Block {
 public:
  Surroundings(const sc_core::sc_module_name& name, SyncUnit& sync) : Block(name, sync.place()) {
    sync.Connect(queues_, 0, kQueueIdLimit);
    for (Target<SyncRequest>* route : routes_) sync.outgoing.bind(*route);
  }

  void Send(Cycle cycle, QueueId queue, Kind kind, SemaphoreId semaphore, uint32_t count,
            Peer peer = kThisCore) {
    requests_.emplace_back(cycle, SyncRequest{{1, 1, queue}, 0, peer, count, semaphore, kind});
    WakeAt(0);
  }

  std::vector<std::tuple<Cycle, QueueId, StallReason>> grants;
  std::vector<std::pair<Cycle, int>> forwarded;

 private:
  Cycle Step(Cycle now) override {
    for (const auto& [cycle, request] : std::exchange(requests_, {})) queues_.Send(request, cycle);
    while (queues_.inbox().HasDue(now)) {
      const Grant grant = queues_.inbox().Pop();
      grants.emplace_back(now, grant.queue, grant.reason);
    }
    for (int route = 0; route < 3; ++route) {
      for (auto& inbox = routes_[route]->inbox(); inbox.HasDue(now); inbox.Pop()) {
        forwarded.emplace_back(now, route);
      }
    }
    return kNever;
  }

  std::vector<std::pair<Cycle, SyncRequest>> requests_;
  Initiator<SyncRequest, Grant> queues_{"queues", *this};
  Target<SyncRequest> host_{"host", *this};
  Target<SyncRequest> router_{"router", *this};
  Target<SyncRequest> other_core_{"other_core", *this};
  std::array<Target<SyncRequest>*, 3> routes_{&host_, &router_, &other_core_};
};

struct Sync : testing::Test {
  std::string Complaint() const { return run.failures.first().value().cause; }

  RunContext run = TwoChipsOfTwoCores();
  CoreConfig config{2, 1000, 0, 8, 16, 40};
  SyncUnit sync{"sync", {&run}, config, {}};
  Surroundings around{"around", sync};
};

TEST_F(Sync, GrantsAWaitOnceItsCountIsThereAndSubtractsIt) {
  around.Send(5, kVectorQueue, Kind::kWait, 3, 4);
  around.Send(10, DmaQueue(0), Kind::kDone, 3, 1);
  around.Send(20, MxuQueue(1), Kind::kSignal, 3, 5);
  around.Send(30, kVectorQueue, Kind::kWait, 3, 1);
  sc_core::sc_start();
  EXPECT_THAT(around.grants, ElementsAre(std::tuple(21, kVectorQueue, StallOn(UnitNamed("mxu"))),
                                         std::tuple(31, kVectorQueue, StallOn(UnitNamed("mxu")))));
  EXPECT_THAT(sync.Values(), ElementsAre(Pair(3, 1)));
}

TEST_F(Sync, PassesOnSignalsForOthers) {
  around.Send(10, kScalarQueue, Kind::kSignal, 1, 1, kHostPeer);
  around.Send(20, kScalarQueue, Kind::kSignal, 1, 1, PeerOf(1, 1, 2));
  around.Send(30, kScalarQueue, Kind::kSignal, 1, 1, PeerOf(0, 1, 2));
  around.Send(40, kScalarQueue, Kind::kSignal, 1, 7, PeerOf(0, 0, 2));
  sc_core::sc_start();
  EXPECT_THAT(around.forwarded,
              ElementsAre(Pair(11, SyncUnit::kToHost), Pair(21, SyncUnit::kToOtherChips),
                          Pair(70, SyncUnit::kToOtherCore)));
  EXPECT_EQ(sync.ValueOf(1), 7);
}

TEST_F(Sync, TwoWaitingQueuesAreAFault) {
  around.Send(5, kVectorQueue, Kind::kWait, 3, 1);
  around.Send(9, MxuQueue(0), Kind::kWait, 3, 1);
  sc_core::sc_start();
  EXPECT_EQ(run.failures.first().value().unit, "mxu0");
  EXPECT_THAT(Complaint(), HasSubstr("semaphore 3 while vector does"));
}

TEST_F(Sync, RefusesASemaphoreThatItLacks) {
  around.Send(5, DmaQueue(0), Kind::kDone, 17, 1);
  sc_core::sc_start();
  EXPECT_THAT(Complaint(), HasSubstr("no semaphore 17"));
}

TEST_F(Sync, RefusesToOverflow) {
  around.Send(5, kScalarQueue, Kind::kSignal, 1, 0xffffffff);
  around.Send(6, kScalarQueue, Kind::kSignal, 1, 1);
  sc_core::sc_start();
  EXPECT_THAT(Complaint(), HasSubstr("overflows"));
}

}  // namespace
}  // namespace tpuvp
