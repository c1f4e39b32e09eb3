#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <deque>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "models/ici/wiring.h"
#include "models/kernel/fault_ledger.h"

namespace tpuvp {

// A copy that a test asks for, and what became of it.
struct TestCopy {
  Endpoints ends;
  uint64_t bytes = 0;
  Cycle sent_cycle = kNever;
  Cycle landed_cycle = kNever;
  uint64_t landed_bytes = 0;
  std::vector<std::pair<uint64_t, uint64_t>> landed_ranges;

  bool LandedEachByteOnce() const {
    auto ranges = landed_ranges;
    std::sort(ranges.begin(), ranges.end());
    uint64_t covered = 0;
    for (const auto& [offset, length] : ranges) {
      if (offset != covered) return false;
      covered += length;
    }
    return !ranges.empty() && covered == bytes;
  }
};

// Stands in for a core's DMA engine and semaphores. It answers every message in a cycle.
class FakeCore : public Block {
 public:
  Initiator<ToRouter> to_router{"to_router", *this};
  Target<ToDmaEngine> from_router{"from_router", *this};
  Initiator<SyncRequest> signals_out{"signals_out", *this};
  Target<SyncRequest> signals_in{"signals_in", *this};

  FakeCore(const sc_core::sc_module_name& name, const Place& place, std::deque<TestCopy>& copies)
      : Block(name, place), copies_(copies) {
    WakeAt(0);
  }

  std::deque<uint64_t> copies_to_offer;
  int free_slots = 1 << 30;  // For copies that have not left yet.
  bool with_data = false;
  std::vector<std::pair<Cycle, SyncRequest>> signals_to_send;
  std::vector<std::pair<Cycle, SyncRequest>> signals_received;

 private:
  static std::vector<uint8_t> DataOf(const ReadRequest& part) {
    std::vector<uint8_t> data(part.bytes);
    for (size_t i = 0; i < data.size(); i += 61) data[i] = (part.copy_id + part.offset + i) % 251;
    return data;
  }

  Cycle Step(Cycle now) override {
    while (from_router.inbox().HasDue(now)) Handle(from_router.inbox().Pop(), now);
    while (signals_in.inbox().HasDue(now)) {
      signals_received.emplace_back(now, signals_in.inbox().Pop());
    }
    for (; free_slots > 0 && !copies_to_offer.empty(); copies_to_offer.pop_front(), --free_slots) {
      const uint64_t id = copies_to_offer.front();
      to_router.Send(CopyOffer{copies_[id].ends, id, copies_[id].bytes}, now + 1);
    }
    for (const auto& [cycle, signal] : std::exchange(signals_to_send, {})) {
      signals_out.Send(signal, cycle);
    }
    return kNever;
  }

  void Handle(const ToDmaEngine& message, Cycle now) {
    if (const auto* read = std::get_if<ReadRequest>(&message)) {
      Granule granule = {copies_[read->copy_id].ends, *read};
      if (with_data) granule.contents->data = DataOf(*read);
      to_router.Send(std::move(granule), now + 1);
    } else if (const auto* sent = std::get_if<CopySent>(&message)) {
      EXPECT_EQ(std::exchange(copies_[sent->copy_id].sent_cycle, now), kNever);
      ++free_slots;
    } else {
      Land(std::get<Granule>(message), now);
    }
  }

  void Land(const Granule& granule, Cycle now) {
    TestCopy& copy = copies_[granule.part.copy_id];
    EXPECT_EQ(copy.ends.destination_chip, place().chip);
    EXPECT_EQ(copy.ends.destination_core, place().core);
    EXPECT_TRUE(!with_data || granule.contents->data == DataOf(granule.part));
    copy.landed_ranges.emplace_back(granule.part.offset, granule.part.bytes);
    copy.landed_bytes += granule.part.bytes;
    if (copy.landed_bytes == copy.bytes) copy.landed_cycle = now;
  }

  std::deque<TestCopy>& copies_;
};

// Routers and two fake cores a chip, at 1 GHz. Several benches can run side by side.
class NetworkBench {
 public:
  static constexpr int kCores = 2;

  NetworkBench(const char* shape, const IciConfig& config, bool build_backwards = false,
               const FaultPlan& faults = {})
      : topology(ParseShape(shape), config),
        routers(topology.chip_count()),
        cores(routers.size() * kCores) {
    run.chip_count = topology.chip_count();
    run.cores_per_chip = kCores;
    if (!faults.empty()) run.faults = std::make_shared<FaultLedger>(faults);
    std::vector<Router*> in_order(routers.size());
    for (int i = 0; i < run.chip_count; ++i) {
      const int chip = build_backwards ? run.chip_count - 1 - i : i;
      in_order[chip] = &BuildChip(chip, config);
    }
    ConnectRouters(in_order);
  }

  const TestCopy& Copy(int from, int to, uint64_t bytes, int from_core = 0, int to_core = 0) {
    CoreOf(from, from_core).copies_to_offer.push_back(copies.size());
    const Endpoints ends = {static_cast<uint16_t>(from), static_cast<uint16_t>(to),
                            static_cast<uint8_t>(from_core), static_cast<uint8_t>(to_core)};
    return copies.emplace_back(TestCopy{ends, bytes});
  }
  // The signal reaches its own chip's router at `cycle`.
  void Signal(int from, int to, int to_core, Cycle cycle, uint32_t count = 1) {
    CoreOf(from, 0).signals_to_send.emplace_back(
        cycle, SyncRequest{{1, PeerOf(from, 0, kCores)}, 0, PeerOf(to, to_core, kCores), count});
  }

  FakeCore& CoreOf(int chip, int core) { return *cores[chip * kCores + core]; }
  Cycle LastLanding() const {
    Cycle last = 0;
    for (const TestCopy& copy : copies) last = std::max(last, copy.landed_cycle);
    return last;
  }
  LinkCounters CountersOf(int chip, Direction direction) const {
    return routers[chip]->CountersOf(direction, run.clock.Now());
  }

  RunContext run{1000};
  Topology topology;
  std::deque<TestCopy> copies;
  std::vector<std::unique_ptr<Router>> routers;
  std::vector<std::unique_ptr<FakeCore>> cores;

 private:
  Router& BuildChip(int chip, const IciConfig& config) {
    routers[chip] = std::make_unique<Router>(sc_core::sc_gen_unique_name("router"),
                                             Place{&run, chip}, config, topology);
    Router& router = *routers[chip];
    for (int index = 0; index < kCores; ++index) {
      auto& core = cores[chip * kCores + index];
      core = std::make_unique<FakeCore>(sc_core::sc_gen_unique_name("core"),
                                        Place{&run, chip, index}, copies);
      core->to_router.bind(router.from_dma);
      router.to_dma.bind(core->from_router);
      core->signals_out.bind(router.from_sync);
      router.to_sync.bind(core->signals_in);
    }
    return router;
  }
};

}  // namespace tpuvp
