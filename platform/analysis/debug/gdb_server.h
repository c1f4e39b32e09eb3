#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "platform/analysis/debug/debuggee.h"
#include "platform/analysis/debug/gdb_handover.h"
#include "platform/analysis/debug/gdb_packets.h"
#include "platform/analysis/debug/gdb_session.h"
#include "platform/analysis/debug/loopback_server.h"
#include "platform/analysis/debug/run_control.h"

namespace tpuvp {

// Runs a system under GDB (docs/guide/debug_firmware.md). It waits for a client before the first
// instruction. When a client leaves, the run goes on, and another may connect.
class GdbServer {
 public:
  // Listens on loopback; port 0 takes any free one. Throws InputError if the port cannot be had.
  explicit GdbServer(uint16_t port) : socket_(port) {}
  // Goes on with the client that asked for a reset.
  explicit GdbServer(const GdbHandover& handover)
      : socket_(handover.sockets), resetting_thread_(handover.selected_thread) {}

  bool connected() const { return socket_.connected(); }
  uint16_t port() const { return socket_.port(); }

  // Call this on the options that the system is then built with.
  void Attach(SystemOptions& options);
  // Takes the place of System::Run. It never gives kDebugStop, and gives kPaused once killed.
  // Throws GdbHandover.
  RunState Run(const Debuggee& debuggee, const RunLimits& limits = {});
  bool killed() const { return state_ == State::kKilled; }

 private:
  enum class State : uint8_t { kStopped, kRunning, kKilled };

  // Gives a state for Run to return.
  std::optional<RunState> Advance(const RunLimits& limits);
  // Returns false if GDB is left to look at a failure first.
  bool Finish();
  void Listen(std::chrono::milliseconds timeout);
  void Take(char byte);
  void Answer(const std::string& packet);
  void Halt(const Stop& stop, GdbSession::Signal signal);
  void Send(const std::string& packet);
  void Print(const std::string& text);
  void HangUp();

  LoopbackServer socket_;
  std::optional<Peer> resetting_thread_;  // Until the client has been answered.
  RunControl control_;
  std::optional<Debuggee> debuggee_;
  std::optional<GdbSession> session_;  // While a client is connected.
  PacketReader reader_;
  std::string last_sent_;
  State state_ = State::kStopped;
  bool finished_ = false;
  bool shown_failure_ = false;
};

}  // namespace tpuvp
