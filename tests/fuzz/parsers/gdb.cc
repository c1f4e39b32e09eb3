#include <stdexcept>

#include "models/arch/chip/chip_loader.h"
#include "models/arch/chip/topology.h"
#include "platform/analysis/debug/gdb_packets.h"
#include "platform/analysis/debug/gdb_session.h"
#include "tests/fuzz/parsers/fuzz_target.h"

namespace tpuvp {
namespace {

constexpr int kRoundsOfAResumption = 8;

// One connection to the system of fake_system.cc.
class Connection {
 public:
  Connection(const ChipConfig& chip, const ProgramImage& program)
      : system_(chip, Topology(), program, Options()), debuggee_{system_, chip, 1, program} {
    control_.Begin(debuggee_);
  }

  void Receive(std::string_view bytes) {
    for (const char byte : bytes) {
      if (reader_.Take(byte) == PacketReader::Event::kPacket) Answer(reader_.packet());
    }
  }

 private:
  SystemOptions Options() {
    SystemOptions options;
    options.debug = &control_.hooks();
    return options;
  }

  void Answer(const std::string& packet) {
    const GdbSession::Answer answer = session_.Handle(packet);
    for (const std::string& reply : answer.packets) {
      if (reply.size() > kMaxPacketBytes || reply.find_first_of("$#}*") != std::string::npos) {
        throw std::logic_error("this reply cannot be framed: " + reply);
      }
    }
    if (answer.next == GdbSession::Next::kDetach) control_.Release();
    if (answer.next == GdbSession::Next::kRun) RunUntilStopped();
  }

  void RunUntilStopped() {
    for (int round = 0; round < kRoundsOfAResumption; ++round) {
      if (const std::optional<Stop> stop = control_.NextStop()) {
        session_.Stopped(*stop, GdbSession::kTrap);
        return;
      }
      system_.Run();
    }
    session_.Stopped({session_.resumed_core()}, GdbSession::kInterrupt);
  }

  RunControl control_;
  System system_;
  Debuggee debuggee_;
  GdbSession session_{debuggee_, control_};
  PacketReader reader_;
};

// A mutation hardly ever keeps a checksum right. So the input is sent as it is, and then again with
// each line framed; "monitor " stands for qRcmd and its hexadecimal.
class GdbTarget : public FuzzTarget {
 public:
  Texts Seeds() const override {
    return {"+$qSupported:swbreak+#8b$?#3f-\x03$g#67",
            "qSupported\nqXfer:features:read:target.xml:0,ffb\nqAttached\nqC\nvCont?\n?\n",
            "qfThreadInfo\nqsThreadInfo\nqThreadExtraInfo,2\nHg2\nHc-1\nT1\nD\nvKill;1\nk\n",
            "g\np20\nP5=0100000000000000\nG" + std::string(33 * 16, '0') + "\n",
            "m0,40\nM10,2:abcd\nm40000000,4000\n",
            "Z0,8,4\nc\nz0,8,4\nvCont;s:1\nZ2,100,8\nZ4,104,1\nvCont;S05:2;c\ns\nc\n",
            "monitor focus 2\nmonitor thread 1 queues\nmonitor semaphores\nmonitor cycle\n",
            "monitor tile vmem+0x40 bf16 4 8 256\nmonitor tile 16 i64 1 2\n"};
  }

  Texts Words() const override {
    return WordsOf(
        "$ # vCont; qRcmd, Z1, Z3, z2, :-1 ffffffffffffffff 7fffffffffffffff 40000000 10000 all "
        "hbm+ cmem+ f32 f8e5m2 i4 i1 -1 65536 9223372036854775807 -9223372036854775808");
  }

  void Run(std::string_view input) override {
    constexpr std::string_view kMonitor = "monitor ";
    Connection connection(chip_, program_);
    connection.Receive(input);
    while (!input.empty()) {
      const std::string_view line = TakeField(input, '\n');
      connection.Receive(line.substr(0, kMonitor.size()) == kMonitor
                             ? FramePacket("qRcmd," + ToHex(line.substr(kMonitor.size())))
                             : FramePacket(line));
    }
  }

 private:
  ChipConfig chip_ = LoadChip("v4");
  ProgramImage program_;
};

}  // namespace

std::unique_ptr<FuzzTarget> MakeFuzzTarget() { return std::make_unique<GdbTarget>(); }

}  // namespace tpuvp
