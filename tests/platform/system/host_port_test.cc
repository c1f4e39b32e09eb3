#include <gmock/gmock.h>
#include <tlm_utils/simple_initiator_socket.h>

#include "models/arch/chip_loader.h"
#include "models/arch/topology.h"
#include "platform/system/chip.h"
#include "platform/system/host_registers.h"
#include "tests/platform/system/rig/rig.h"
#include "tests/support/protocol_checker.h"

namespace tpuvp {
namespace {

// A platform of someone else's, with a chip in it.
class Board : public sc_core::sc_module {
 public:
  Board(const sc_core::sc_module_name& name, const std::string& code)
      : sc_module(name), image_(AssembleTest(code), 1 << 20) {
    socket_.bind(checker_.from_initiator);
    checker_.to_target.bind(chip_.host().port.socket);
  }

  void RunHost(const std::function<void()>& host) {
    bool returned = false;
    sc_core::sc_spawn([&] {
      host();
      returned = true;
    });
    sc_core::sc_start();
    EXPECT_TRUE(returned);
  }

  tlm::tlm_response_status Access(tlm::tlm_command command, uint64_t address, uint64_t& word,
                                  unsigned streaming_width = 8, unsigned char* enables = nullptr) {
    tlm::tlm_generic_payload payload;
    payload.set_command(command);
    payload.set_address(address);
    payload.set_data_ptr(reinterpret_cast<unsigned char*>(&word));
    payload.set_data_length(sizeof word);
    payload.set_streaming_width(streaming_width);
    payload.set_byte_enable_ptr(enables);
    payload.set_byte_enable_length(enables ? 1 : 0);
    sc_core::sc_time delay;
    socket_->b_transport(payload, delay);
    return payload.get_response_status();
  }
  bool Write(uint64_t address, uint64_t word) {
    return Access(tlm::TLM_WRITE_COMMAND, address, word) == tlm::TLM_OK_RESPONSE;
  }
  uint64_t Read(uint64_t address) {
    uint64_t word = 0;
    EXPECT_EQ(Access(tlm::TLM_READ_COMMAND, address, word), tlm::TLM_OK_RESPONSE);
    return word;
  }
  void AwaitInterrupt() { sc_core::wait(chip_.host().interrupt.posedge_event()); }

 private:
  ChipConfig config_ = LoadChip("v5e");
  Topology topology_;
  RunContext run_{config_.core.clock_mhz};
  ScalarImage image_;
  ChipSetup setup_{config_, topology_, run_, {&image_}};
  Chip chip_{"chip", 0, setup_};
  ProtocolChecker checker_{"checker"};
  tlm_utils::simple_initiator_socket<Board> socket_{"socket"};
};

TEST(HostPort, LoadsStartsRingsAndResets) {
  Board board("board", R"(
      signal 0, 5, 6, 0xffffff
      wait 0, 1
      li t0, 0x80000; ld t1, 0(t0); addi t1, t1, 1; sd t1, 0(t0)
      copy QUEUE_DMA0, source=0x80000, destination=HBM_BASE, row_bytes=8)");
  board.RunHost([&] {
    for (const uint64_t expected : {42, 1}) {
      if (expected == 42) {
        EXPECT_TRUE(board.Write(0x80000, 41));
      }
      EXPECT_TRUE(board.Write(host::kControl, host::kStart));
      board.AwaitInterrupt();
      EXPECT_EQ(board.Read(host::kStatus), host::kRunning | host::kHasSignal);
      EXPECT_EQ(board.Read(host::kMailbox), host::SignalWord(0, 5, 6));
      EXPECT_FALSE(board.Write(host::kControl, host::kStart));

      EXPECT_TRUE(board.Write(host::kDoorbell, host::SignalWord(0, 1, 1)));
      board.AwaitInterrupt();
      EXPECT_EQ(board.Read(host::kStatus), host::kExited);
      EXPECT_EQ(board.Read(kHbmBase), expected);
      EXPECT_TRUE(board.Write(host::kControl, host::kReset));
    }
  });
}

TEST(HostPort, RefusesWhatItDoesNotSupport) {
  Board board("board", "");
  board.RunHost([&] {
    uint64_t word = 0;
    unsigned char enable = TLM_BYTE_ENABLED;
    const auto read = tlm::TLM_READ_COMMAND;
    EXPECT_EQ(board.Access(read, kHbmBase - 4, word), tlm::TLM_ADDRESS_ERROR_RESPONSE);
    EXPECT_EQ(board.Access(read, kCmemBase, word), tlm::TLM_ADDRESS_ERROR_RESPONSE);
    EXPECT_EQ(board.Access(read, host::kCoreWindowBytes, word), tlm::TLM_ADDRESS_ERROR_RESPONSE);
    EXPECT_EQ(board.Access(read, host::kControl, word), tlm::TLM_ADDRESS_ERROR_RESPONSE);
    EXPECT_EQ(board.Access(read, kHbmBase, word, 4), tlm::TLM_BURST_ERROR_RESPONSE);
    EXPECT_EQ(board.Access(read, kHbmBase, word, 8, &enable), tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
  });
}

}  // namespace
}  // namespace tpuvp
