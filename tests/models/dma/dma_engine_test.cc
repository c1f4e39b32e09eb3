#include "models/dma/dma_engine.h"

#include <gmock/gmock.h>
#include <tlm_utils/simple_target_socket.h>

#include <cstring>
#include <numeric>
#include <optional>

#include "tests/harness/protocol_checker.h"
#include "tests/models/kernel/bench/unit_bench.h"
#include "tests/models/memory/round_chip.h"

namespace tpuvp {
namespace {

using sc_core::sc_time;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Bytes = std::vector<uint8_t>;

constexpr uint64_t kKib = 1024;

// A user's memory, or a stand-in for scalar memory. It refuses DMI and waits in b_transport.
struct PlainMemory : sc_core::sc_module {
  explicit PlainMemory(const sc_core::sc_module_name& name) : sc_module(name) {
    socket.register_b_transport(this, &PlainMemory::Blocking);
    socket.register_nb_transport_fw(this, &PlainMemory::NonBlocking);
  }
  void Blocking(tlm::tlm_generic_payload& payload, sc_time& delay) {
    sc_core::wait(700, sc_core::SC_NS);
    delay += sc_time(300, sc_core::SC_NS);
    Move(payload);
  }
  tlm::tlm_sync_enum NonBlocking(tlm::tlm_generic_payload& payload, tlm::tlm_phase& /*phase*/,
                                 sc_time& /*delay*/) {
    Move(payload);
    return tlm::TLM_COMPLETED;
  }
  void Move(tlm::tlm_generic_payload& payload) {
    if (payload.get_address() + payload.get_data_length() > bytes.size()) {
      return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    }
    uint8_t* place = &bytes[payload.get_address()];
    uint8_t* data = payload.get_data_ptr();
    std::memcpy(payload.is_read() ? data : place, payload.is_read() ? place : data,
                payload.get_data_length());
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  tlm_utils::simple_target_socket<PlainMemory> socket{"socket"};
  Bytes bytes = Bytes(4096);
};

struct Core : sc_core::sc_module {
  Core(const sc_core::sc_module_name& name, Place place, const ChipConfig& config,
       MemorySystem& memories)
      : sc_module(name), engine("engine", place, config.dma, memories, {}) {
    engine.scalar_memory.bind(checker.from_initiator);
    checker.to_target.bind(scalar.socket);
    vmem.bind(memories.AddSocket(MemorySpace::kVmem, place.core));
    hbm.bind(memories.AddSocket(MemorySpace::kHbm));
  }

  const Command& Dma(int queue, const DmaDescriptor& copy) {
    return bench.Dma(DmaQueue(queue), copy);
  }
  Bytes Vmem(uint64_t offset, size_t size) {
    Bytes bytes(size);
    vmem.Debug(MemoryAccess::kRead, offset, bytes.data(), size);
    return bytes;
  }

  DmaEngine engine;
  UnitBench bench{"bench", engine};
  ProtocolChecker checker{"checker"};
  PlainMemory scalar{"scalar"};
  MemoryLink vmem{"vmem"};
  MemoryLink hbm{"hbm"};
};

// Joins two engines with no delay of its own. It asks for the later half of each copy first.
struct Wire : Block {
  Wire(const sc_core::sc_module_name& name, DmaEngine& sender, DmaEngine& receiver)
      : Block(name, sender.place()) {
    sender.to_router.bind(in);
    out.bind(sender.from_router);
    out.bind(receiver.from_router);
  }
  Cycle Step(Cycle now) override {
    while (in.inbox().HasDue(now)) {
      ToRouter message = in.inbox().Pop();
      if (const auto* offer = std::get_if<CopyOffer>(&message)) {
        offered = now;
        const auto half = static_cast<uint32_t>(offer->bytes / 2);
        out.Send(ReadRequest{offer->copy_id, half, half}, now + 1, 0);
        out.Send(ReadRequest{offer->copy_id, 0, half}, now + 1, 0);
        continue;
      }
      auto& granule = std::get<Granule>(message);
      if (granule.part.offset == 0) out.Send(CopySent{granule.part.copy_id}, now + 1, 0);
      out.Send(std::move(granule), now + 1, 1);
    }
    return kNever;
  }

  Target<ToRouter> in{"in", *this};
  Initiator<ToDmaEngine> out{"out", *this};
  Cycle offered = 0;
};

DmaDescriptor Rows(uint64_t source, uint64_t destination, uint64_t row_bytes, uint32_t count,
                   int64_t source_stride, int64_t destination_stride) {
  DmaDescriptor copy{source, destination, row_bytes};
  copy.rank = 1;
  copy.count[0] = count;
  copy.source_stride[0] = source_stride;
  copy.destination_stride[0] = destination_stride;
  return copy;
}

Cycle Took(const Command& copy) { return copy.end_cycle - copy.start_cycle; }

class DmaTest : public ::testing::Test {
 protected:
  DmaTest() {
    run_.cores_per_chip = 2;
    run_.chip_count = 2;
  }

  void Build(const std::optional<ExternalHbm>& hbm = {}) {
    memories_.emplace("memories", Place{&run_}, config_, TraceScope{}, hbm);
    one_.emplace("one", Place{&run_, 0, 1}, config_, *memories_);
    zero_.emplace("zero", Place{&run_, 0, 0}, config_, *memories_);
  }
  // Runs, with the bytes 1, 2, 3... at the start of a memory.
  static void RunWithCountingBytes(MemoryLink& memory) {
    sc_core::sc_start(sc_core::SC_ZERO_TIME);
    Bytes bytes(255);
    std::iota(bytes.begin(), bytes.end(), 1);
    memory.Debug(MemoryAccess::kWrite, 0, bytes.data(), bytes.size());
    sc_core::sc_start();
  }
  std::string FaultCause() const { return run_.failures.first().value().cause; }

  RunContext run_{1000};
  ChipConfig config_ = RoundChip();
  std::optional<MemorySystem> memories_;
  std::optional<Core> zero_, one_;
};

TEST_F(DmaTest, ACopyTakesBothEndsLatencyAndItsSlowestPort) {
  Build();
  const std::pair<DmaDescriptor, Cycle> cases[] = {
      {{kHbmBase, kVmemBase, 64 * kKib}, 100 + 200 + 50 + 64},
      {{kVmemBase, kHbmBase, 64 * kKib}, 100 + 50 + 100 + 64},
      {{kCmemBase, kVmemBase, 64 * kKib}, 100 + 30 + 50 + 32},
      {{kHbmBase, kHbmBase + 64 * kKib, 64 * kKib}, 100 + 200 + 100 + 128},
      {{kVmemBase, kVmemBase, 64 * kKib, PeerOf(0, 1, 2)}, 100 + 50 + 50 + 20 + 64},
      {{kVmemBase, 0, kKib}, 100 + 50 + 32},
      {{kHbmBase, kVmemBase, 0}, 100 + 1},
      {Rows(kVmemBase, kCmemBase, 2, 1600, 4, 2), 100 + 50 + 30 + 1600 / 16},
      {Rows(kHbmBase, kVmemBase, 32, 1000, 4096, 32), 100 + 200 + 50 + 1000 * 8 / 32},
  };
  std::vector<const Command*> copies;
  for (const auto& [copy, cycles] : cases) {
    zero_->bench.IssueFrom(1000 * copies.size());
    copies.push_back(&zero_->Dma(0, copy));
  }
  sc_core::sc_start();
  for (size_t i = 0; i < copies.size(); ++i) EXPECT_EQ(Took(*copies[i]), cases[i].second) << i;
}

TEST_F(DmaTest, AQueueServesFirstComeFirstWhileLatenciesOverlap) {
  Build();
  const Command& first = zero_->Dma(0, {kHbmBase, kVmemBase, 100 * kKib});
  const Command& prefetch = zero_->Dma(0, {kHbmBase, kVmemBase, 100 * kKib});
  const Command& nearer = zero_->Dma(0, {kCmemBase, kVmemBase, 2 * kKib});
  sc_core::sc_start();
  EXPECT_EQ(first.end_cycle, 1 + 100 + 350U);
  EXPECT_EQ(prefetch.end_cycle, 1 + 200 + 350U);
  EXPECT_EQ(nearer.end_cycle, 1 + 201 + 180U);
  EXPECT_DOUBLE_EQ(memories_->arbiter().hbm_busy_cycles(), 200);
}

TEST_F(DmaTest, QueuesAndCoresShareHbmEqually) {
  Build();
  const Command& a = zero_->Dma(0, {kHbmBase, kVmemBase, 100 * kKib});
  const Command& b = zero_->Dma(1, {kHbmBase, kVmemBase, 200 * kKib});
  const Command& c = one_->Dma(0, {kVmemBase, kHbmBase, 100 * kKib});
  sc_core::sc_start();
  EXPECT_EQ(Took(a), 300 + 350U);
  EXPECT_EQ(Took(b), 400 + 350U);
  EXPECT_EQ(Took(c), 300 + 250U);
}

TEST_F(DmaTest, ABlockingCallContendsWithCopies) {
  Build();
  const Command& copy = zero_->Dma(0, {kHbmBase, kVmemBase, 100 * kKib});
  Cycle answered = 0;
  sc_core::sc_spawn([&] {
    Bytes bytes(10 * kKib);
    sc_time delay(30, sc_core::SC_NS);
    zero_->hbm.Blocking(MemoryAccess::kRead, 0, bytes.data(), bytes.size(), delay);
    answered = run_.clock.Now();
  });
  sc_core::sc_start();
  EXPECT_EQ(answered, 30 + 1 + 20 + 200U);
  EXPECT_EQ(Took(copy), 110 + 350U);
}

TEST_F(DmaTest, OnlySoManyCopiesAreInFlight) {
  config_.dma.copies_in_flight = 2;
  Build();
  const Command& first = zero_->Dma(0, {kHbmBase, kVmemBase, kKib});
  zero_->Dma(0, {kHbmBase, kVmemBase, kKib});
  const Command& third = zero_->Dma(0, {kHbmBase, kVmemBase, kKib});
  sc_core::sc_start();
  EXPECT_EQ(third.start_cycle, first.end_cycle);
}

TEST_F(DmaTest, MovesValuesAtTheEndAndThenSignals) {
  Build();
  DmaDescriptor copy = Rows(kHbmBase + 6, kVmemBase, 2, 4, -2, 2);
  copy.pad_before[0] = 1;
  copy.fill = 0x0908;
  copy.peer = PeerOf(0, 1, 2);
  copy.done_semaphore = 3;
  copy.arrival_semaphore = 4;
  const Command& command = zero_->Dma(0, copy);
  Bytes just_before;
  sc_core::sc_spawn([&] {
    sc_core::wait(1 + 370, sc_core::SC_NS);
    just_before = one_->Vmem(0, 8);
  });
  RunWithCountingBytes(zero_->hbm);

  EXPECT_EQ(command.end_cycle, 372U);
  EXPECT_EQ(just_before, Bytes(8));
  EXPECT_THAT(one_->Vmem(0, 9), ElementsAre(8, 9, 5, 6, 3, 4, 1, 2, 0));
  EXPECT_THAT(command.work.bytes_read, ElementsAre(0, 0, 0, 6));
  EXPECT_THAT(command.work.bytes_written, ElementsAre(0, 8, 0, 0));
  const auto& signals = zero_->bench.signals();
  ASSERT_EQ(signals.size(), 2U);
  EXPECT_EQ(signals[0].signal.semaphore, 3);
  EXPECT_EQ(signals[0].cycle, 373U);
  EXPECT_EQ(signals[1].signal.peer, copy.peer);
}

TEST_F(DmaTest, EndsThatOverlapAreReadBeforeTheyAreWritten) {
  Build();
  zero_->Dma(0, Rows(kVmemBase + 3, kVmemBase, 1, 4, -1, 1));
  zero_->bench.IssueFrom(1000);
  zero_->Dma(0, {kVmemBase, 16, 4});
  RunWithCountingBytes(zero_->vmem);
  EXPECT_THAT(zero_->Vmem(0, 5), ElementsAre(4, 3, 2, 1, 5));
  EXPECT_EQ(zero_->scalar.bytes[16], 4);
}

TEST_F(DmaTest, TimingOnlyMarksWhatScalarMemoryLacksInTheSameCycles) {
  run_.timing_only = true;
  Build();
  zero_->scalar.bytes.assign(4096, 7);
  one_->scalar.bytes[0] = 5;
  DmaDescriptor copy = Rows(kHbmBase, 0, 32, 2, 32, 32);
  copy.pad_after[0] = 1;
  copy.fill = 0x01010101;
  const Command& command = zero_->Dma(0, copy);
  one_->Dma(0, {0, 8, 1});
  sc_core::sc_start();
  EXPECT_EQ(Took(command), 100 + 200 + 2U);
  EXPECT_EQ(zero_->scalar.bytes[31], 0);
  EXPECT_EQ(zero_->scalar.bytes[32], 1);
  EXPECT_TRUE(zero_->engine.live().missing().HasAll({0, 32}));
  EXPECT_FALSE(zero_->engine.live().missing().HasAny(32, 32));
  EXPECT_EQ(one_->scalar.bytes[8], 5);
  EXPECT_TRUE(one_->engine.live().missing().empty());
}

TEST_F(DmaTest, ARemoteCopyArrivesWhenAllItsGranulesHave) {
  Build();
  MemorySystem far_memories("far_memories", {&run_, 1}, config_, {});
  Core far("far", {&run_, 1, 0}, config_, far_memories);
  Wire wire("wire", zero_->engine, far.engine);
  DmaDescriptor copy = Rows(kHbmBase, kVmemBase, 2, 3, 10, 3);
  copy.peer = PeerOf(1, 0, 2);
  copy.arrival_semaphore = 5;
  const Command& command = zero_->Dma(0, copy);
  RunWithCountingBytes(zero_->hbm);

  EXPECT_THAT(far.Vmem(0, 9), ElementsAre(1, 2, 0, 11, 12, 0, 21, 22, 0));
  EXPECT_EQ(wire.offered, 1 + 350U);
  // A cycle for each message, and one on the ports for each of the two granules.
  EXPECT_EQ(command.end_cycle, wire.offered + 5 + 2);
  EXPECT_EQ(command.work.remote_bytes, 6U);
  ASSERT_EQ(far.bench.signals().size(), 1U);
  EXPECT_EQ(far.bench.signals()[0].cycle, command.end_cycle + 3 + 1);
  EXPECT_EQ(far.bench.signals()[0].signal.origin.core, PeerOf(0, 0, 2));
}

TEST_F(DmaTest, AnHbmThatRefusesDmiKeepsItsOwnTime) {
  Build(ExternalHbm());
  ProtocolChecker checker("checker");
  PlainMemory hbm("hbm");
  memories_->external_hbm()->socket.bind(checker.from_initiator);
  checker.to_target.bind(hbm.socket);
  std::iota(hbm.bytes.begin(), hbm.bytes.end(), 0);
  const Command& load = zero_->Dma(0, Rows(kHbmBase + 1, kVmemBase, 2, 2, 16, 2));
  zero_->bench.IssueFrom(5000);
  const Command& store = zero_->Dma(0, {kVmemBase, kHbmBase + 100, 4});
  zero_->bench.IssueFrom(10000);
  zero_->Dma(0, {kHbmBase + 4096, kVmemBase, 4});
  sc_core::sc_start();

  EXPECT_EQ(Took(load), 100 + 50 + 1 + 2 * 1000 + 1U);
  EXPECT_EQ(Took(store), 100 + 50 + 1 + 1000 + 1U);
  EXPECT_THAT(Bytes(&hbm.bytes[100], &hbm.bytes[104]), ElementsAre(1, 2, 17, 18));
  EXPECT_THAT(FaultCause(), HasSubstr("TLM_ADDRESS_ERROR_RESPONSE at offset 0x1000"));
}

TEST_F(DmaTest, FaultsOnAPeerThatIsNoCore) {
  Build();
  one_->Dma(2, {kHbmBase, kVmemBase, 4, 5});
  sc_core::sc_start();
  EXPECT_EQ(FaultCause(), "bad copy: its peer is 5, and the cores are 1 to 4");
  EXPECT_EQ(run_.failures.first()->core, 1);
  EXPECT_EQ(run_.failures.first()->unit, "dma2");
}

TEST_F(DmaTest, FaultsOnAnotherCoresScalarMemory) {
  Build();
  zero_->Dma(0, {kHbmBase, 0, 4, PeerOf(0, 1, 2)});
  sc_core::sc_start();
  EXPECT_THAT(FaultCause(), HasSubstr("scalar memory of another core"));
}

}  // namespace
}  // namespace tpuvp
