#include <gmock/gmock.h>
#include <gtest/gtest-spi.h>

#include <deque>
#include <functional>
#include <map>
#include <random>
#include <vector>

#include "models/memory/memory_system.h"
#include "models/memory/sparse_storage.h"
#include "tests/harness/protocol_checker.h"
#include "tests/models/memory/round_chip.h"

namespace tpuvp {
namespace {

using sc_core::sc_time;
using ::testing::ElementsAre;
using Bytes = std::vector<uint8_t>;

sc_time Cycles(double count) { return {count, sc_core::SC_NS}; }

struct Transaction : private tlm::tlm_mm_interface, tlm::tlm_generic_payload {
  Transaction(tlm::tlm_command command, uint64_t address, Bytes bytes)
      : tlm_generic_payload(static_cast<tlm_mm_interface*>(this)), data(std::move(bytes)) {
    acquire();
    set_command(command);
    set_address(address);
    set_data_ptr(data.data());
    set_data_length(data.size());
    set_streaming_width(data.size());
  }
  void free(tlm_generic_payload* /*payload*/) override {}

  Bytes data;
};

// An initiator behind a protocol checker.
struct Master : sc_core::sc_module, tlm::tlm_bw_transport_if<> {
  Master(const sc_core::sc_module_name& name, MemorySystem& memories, MemorySpace space)
      : sc_module(name) {
    socket.bind(*this);
    socket.bind(checker.from_initiator);
    checker.to_target.bind(memories.AddSocket(space));
  }

  // Returns the time of the answer.
  sc_time Blocking(Transaction& transaction, sc_time delay = {}) {
    socket->b_transport(transaction, delay);
    return sc_core::sc_time_stamp() + delay;
  }
  Bytes Peek(uint64_t address, size_t bytes) {
    Transaction read(tlm::TLM_READ_COMMAND, address, Bytes(bytes, 0xee));
    read.data.resize(socket->transport_dbg(read));
    return read.data;
  }
  void Forward(Transaction& transaction, tlm::tlm_phase phase, sc_time delay = {}) {
    socket->nb_transport_fw(transaction, phase, delay);
  }

  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& /*payload*/,
                                     tlm::tlm_phase& /*phase*/, sc_time& delay) override {
    responses.push_back(sc_core::sc_time_stamp() + delay);
    return answer;
  }
  void invalidate_direct_mem_ptr(sc_dt::uint64 /*first*/, sc_dt::uint64 /*last*/) override {}

  tlm::tlm_initiator_socket<> socket{"socket"};
  ProtocolChecker checker{"checker"};
  tlm::tlm_sync_enum answer = tlm::TLM_COMPLETED;
  std::vector<sc_time> responses;
};

class MemoryTest : public ::testing::TestWithParam<MemorySpace> {
 protected:
  MemoryTest() : run_(1000), memories_("memories", {&run_}, RoundChip(), {}) {}

  static void Run(const std::function<void()>& thread) {
    bool finished = false;
    sc_core::sc_spawn([&] {
      thread();
      finished = true;
    });
    sc_core::sc_start();
    EXPECT_TRUE(finished);
  }

  RunContext run_;
  MemorySystem memories_;
};

INSTANTIATE_TEST_SUITE_P(Each, MemoryTest,
                         ::testing::Values(MemorySpace::kVmem, MemorySpace::kCmem,
                                           MemorySpace::kHbm));

TEST_P(MemoryTest, ByteEnablesRepeatAndStreamingWraps) {
  Master master("master", memories_, GetParam());
  Run([&] {
    Bytes enables{0xff, 0, 0xff};
    Transaction masked(tlm::TLM_WRITE_COMMAND, 16, {1, 2, 3, 4, 5, 6});
    masked.set_byte_enable_ptr(enables.data());
    masked.set_byte_enable_length(enables.size());
    master.Blocking(masked);
    EXPECT_TRUE(masked.is_response_ok() && masked.is_dmi_allowed());
    EXPECT_THAT(master.Peek(16, 6), ElementsAre(1, 0, 3, 4, 0, 6));

    Transaction write(tlm::TLM_WRITE_COMMAND, 32, {1, 2, 3, 4, 5});
    write.set_streaming_width(2);
    master.Blocking(write);
    EXPECT_THAT(master.Peek(32, 3), ElementsAre(5, 4, 0));

    Transaction read(tlm::TLM_READ_COMMAND, 32, Bytes(5, 9));
    read.set_streaming_width(2);
    read.set_byte_enable_ptr(enables.data());
    read.set_byte_enable_length(enables.size());
    master.Blocking(read);
    EXPECT_THAT(read.data, ElementsAre(5, 9, 5, 4, 9));
  });
}

TEST_P(MemoryTest, RefusesWhatRunsPastItsEnd) {
  Master master("master", memories_, GetParam());
  const uint64_t size = memories_.ports().SizeOf(GetParam());
  Run([&] {
    for (const uint64_t address : {size - 1, size, ~uint64_t{0}}) {
      Transaction write(tlm::TLM_WRITE_COMMAND, address, {7, 7});
      master.Blocking(write);
      EXPECT_EQ(write.get_response_status(), tlm::TLM_ADDRESS_ERROR_RESPONSE);
    }
    Transaction ignored(tlm::TLM_IGNORE_COMMAND, size - 2, {7, 7});
    master.Blocking(ignored);
    EXPECT_TRUE(ignored.is_response_ok());
    EXPECT_THAT(master.Peek(size - 2, 8), ElementsAre(0, 0));
    EXPECT_THAT(master.Peek(size, 8), ElementsAre());
  });
}

TEST_P(MemoryTest, GrantsDmiOverAllOfItself) {
  Master master("master", memories_, GetParam());
  const uint64_t size = memories_.ports().SizeOf(GetParam());
  Run([&] {
    Transaction request(tlm::TLM_WRITE_COMMAND, 100, {0});
    tlm::tlm_dmi dmi;
    ASSERT_TRUE(master.socket->get_direct_mem_ptr(request, dmi));
    EXPECT_EQ(dmi.get_start_address(), 0U);
    ASSERT_EQ(dmi.get_end_address(), size - 1);
    dmi.get_dmi_ptr()[size - 1] = 42;
    EXPECT_THAT(master.Peek(size - 1, 1), ElementsAre(42));
    request.set_address(size);
    EXPECT_FALSE(master.socket->get_direct_mem_ptr(request, dmi));
  });
}

TEST_F(MemoryTest, TimingOnlyKeepsNoBytes) {
  run_.timing_only = true;
  Master master("master", memories_, MemorySpace::kHbm);
  Run([&] {
    Transaction write(tlm::TLM_WRITE_COMMAND, 0, Bytes(4096, 1));
    EXPECT_EQ(master.Blocking(write), Cycles(1 + 4 + 100));
    EXPECT_FALSE(write.is_dmi_allowed());
    EXPECT_THAT(master.Peek(0, 2), ElementsAre(0, 0));
    tlm::tlm_dmi dmi;
    EXPECT_FALSE(master.socket->get_direct_mem_ptr(write, dmi));
  });
}

TEST_F(MemoryTest, BlockingCallsQueueByTheirOwnTimeNotByCallOrder) {
  Master early("early", memories_, MemorySpace::kHbm);
  Master late("late", memories_, MemorySpace::kHbm);
  sc_time late_end;
  sc_core::sc_spawn([&] {
    Transaction read(tlm::TLM_READ_COMMAND, 0, Bytes(10 << 10));
    late_end = late.Blocking(read, Cycles(50));
  });
  Run([&] {
    sc_core::wait(Cycles(20));
    Transaction read(tlm::TLM_READ_COMMAND, 0, Bytes(100 << 10));
    EXPECT_EQ(early.Blocking(read), Cycles(20 + 1 + 100 + 200));
  });
  EXPECT_EQ(late_end, Cycles(20 + 1 + 100 + 10 + 200));
}

TEST_F(MemoryTest, NonBlockingRequestsOverlapTheirLatencies) {
  Master master("master", memories_, MemorySpace::kHbm);
  std::deque<Transaction> reads;
  Run([&] {
    for (int i = 0; i < 3; ++i) {
      master.Forward(reads.emplace_back(tlm::TLM_READ_COMMAND, 0, Bytes(8 << 10)), tlm::BEGIN_REQ);
    }
  });
  EXPECT_THAT(master.responses, ElementsAre(Cycles(209), Cycles(217), Cycles(225)));
  for (const Transaction& read : reads) EXPECT_EQ(read.get_ref_count(), 1);
}

TEST_F(MemoryTest, HoldsAResponseUntilTheLastHasEnded) {
  Master master("master", memories_, MemorySpace::kVmem);
  master.answer = tlm::TLM_ACCEPTED;
  Transaction first(tlm::TLM_READ_COMMAND, 0, Bytes(1024));
  Transaction second(tlm::TLM_READ_COMMAND, 0, Bytes(1024));
  Run([&] {
    master.Forward(first, tlm::BEGIN_REQ);
    master.Forward(second, tlm::BEGIN_REQ);
    sc_core::wait(Cycles(500));
    master.Forward(first, tlm::END_RESP, Cycles(10));
    sc_core::wait(Cycles(500));
    master.Forward(second, tlm::END_RESP);
  });
  EXPECT_THAT(master.responses, ElementsAre(Cycles(52), Cycles(511)));
}

TEST_F(MemoryTest, TheCheckerCatchesAReusedStatus) {
  Master master("master", memories_, MemorySpace::kVmem);
  Transaction read(tlm::TLM_READ_COMMAND, 0, Bytes(4));
  read.set_response_status(tlm::TLM_OK_RESPONSE);
  EXPECT_NONFATAL_FAILURE(Run([&] { master.Blocking(read); }), "TLM_INCOMPLETE_RESPONSE");
}

TEST(SparseStorage, ThousandsOfLargeMemoriesCostOnlyWhatIsUsed) {
  // Together they are larger than the host's address space.
  std::deque<SparseStorage> memories;
  for (int chip = 0; chip < 3000; ++chip) {
    SparseStorage& hbm = memories.emplace_back(uint64_t{95} << 30, [] {});
    *hbm.At(0, 1) = chip;
    EXPECT_EQ(*hbm.At(hbm.size_bytes() - 1, 1), 0);
  }
}

TEST(SparseStorage, KeepsItsBytesAsExtentsGrowAndJoin) {
  for (int seed = 0; seed < 20; ++seed) {
    std::mt19937_64 random(seed);
    int moves = 0;
    SparseStorage storage((uint64_t{200} << 20) + 1024, [&] { ++moves; });
    std::map<uint64_t, uint8_t> written;
    for (int step = 0; step < 40; ++step) {
      const uint64_t bytes = 1 + random() % (step % 8 == 7 ? 30 << 20 : 100);
      const uint64_t offset = random() % (storage.size_bytes() - bytes);
      uint8_t* const data = storage.At(offset, bytes);
      data[0] = written[offset] = 1 + step;
      data[bytes - 1] = written[offset + bytes - 1] = 100 + step;
    }
    EXPECT_GT(moves, 0);
    for (const auto& [offset, value] : written) {
      uint8_t byte = 0;
      storage.Read(offset, &byte, 1);
      ASSERT_EQ(byte, value) << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace tpuvp
