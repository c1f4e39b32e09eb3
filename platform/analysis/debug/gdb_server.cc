#include "platform/analysis/debug/gdb_server.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace tpuvp {
namespace {

constexpr std::chrono::milliseconds kPollInterval{50};
constexpr std::chrono::milliseconds kNoWait{0};

}  // namespace

void GdbServer::Attach(SystemOptions& options) {
  options.debug = &control_.hooks();
  options.observers.push_back(&control_);
}

RunState GdbServer::Run(const Debuggee& debuggee, const RunLimits& limits) {
  debuggee_.emplace(debuggee);
  control_.Begin(debuggee);
  if (const std::optional<Peer> thread = std::exchange(resetting_thread_, std::nullopt)) {
    session_.emplace(debuggee, control_, std::clamp<Peer>(*thread, 1, debuggee.last_core()));
    Print(
        "the run is back at its start; GDB sees that once it goes on, or after "
        "`maintenance flush register-cache`\n");
    Send("OK");
  }
  while (!killed() && (!limits.poll || limits.poll(debuggee.system.now()))) {
    if (state_ == State::kStopped) {
      Listen(kPollInterval);
    } else if (const std::optional<RunState> state = Advance(limits)) {
      return *state;
    }
  }
  return finished_ ? RunState::kFinished : RunState::kPaused;
}

std::optional<RunState> GdbServer::Advance(const RunLimits& limits) {
  if (finished_) return Finish() ? std::optional(RunState::kFinished) : std::nullopt;
  if (const std::optional<Stop> stop = control_.NextStop()) {
    if (session_) Halt(*stop, GdbSession::kTrap);
    return std::nullopt;
  }

  bool polled = false;
  RunLimits ours = limits;
  ours.poll = [&](Cycle /*now*/) {
    polled = true;
    return false;
  };
  const RunState state = debuggee_->system.Run(ours);
  if (state == RunState::kFinished) {
    finished_ = true;
    return Finish() ? std::optional(state) : std::nullopt;
  }
  if (state != RunState::kDebugStop && !polled) return state;
  Listen(kNoWait);
  return std::nullopt;
}

bool GdbServer::Finish() {
  if (!session_) return true;
  const Outcome outcome = debuggee_->system.outcome();
  const std::optional<Failure>& failure = outcome.failure;
  if (failure && failure->kind != FailureKind::kExitStatus &&
      !std::exchange(shown_failure_, true)) {
    Print(outcome.failure_message + "\n");
    const Peer core = PeerOf(failure->chip, failure->core, debuggee_->cores_per_chip());
    Halt({control_.Resumes(core) ? core : session_->resumed_core()},
         failure->kind == FailureKind::kFault ? GdbSession::kFault : GdbSession::kAbort);
    return false;
  }
  int64_t status = failure ? 1 : 0;
  if (failure && failure->kind == FailureKind::kExitStatus) {
    status = outcome.chips[failure->chip].cores[failure->core].exit_status;
  }
  Send(fmt::format("W{:02x}", status & 0xff));
  HangUp();
  session_.reset();
  return true;
}

void GdbServer::Listen(std::chrono::milliseconds timeout) {
  // A client that a Send has lost is seen off before the next is taken.
  if (socket_.connected() || !session_) {
    for (const char byte : socket_.Receive(timeout)) {
      if (socket_.connected()) Take(byte);
    }
  }
  if (killed() || socket_.connected() == session_.has_value()) return;
  if (socket_.connected()) {
    session_.emplace(*debuggee_, control_);
    reader_ = {};
    last_sent_.clear();
    state_ = State::kStopped;
  } else {
    session_.reset();
    control_.Release();
    state_ = State::kRunning;
  }
}

void GdbServer::Take(char byte) {
  switch (reader_.Take(byte)) {
    case PacketReader::Event::kPacket:
      socket_.Send("+");
      return Answer(reader_.packet());
    case PacketReader::Event::kDamaged:
      return socket_.Send("-");
    case PacketReader::Event::kResend:
      return socket_.Send(last_sent_);
    case PacketReader::Event::kInterrupt:
      if (state_ == State::kRunning) Halt({session_->resumed_core()}, GdbSession::kInterrupt);
      return;
    case PacketReader::Event::kNone:
      return;
  }
}

void GdbServer::Answer(const std::string& packet) {
  const GdbSession::Answer answer = session_->Handle(packet);
  for (const std::string& reply : answer.packets) Send(reply);
  if (answer.next == GdbSession::Next::kReset)
    throw GdbHandover{socket_.Bequeath(), session_->selected()};
  if (answer.next == GdbSession::Next::kRun) state_ = State::kRunning;
  if (answer.next == GdbSession::Next::kKill) state_ = State::kKilled;
  if (answer.next == GdbSession::Next::kDetach || killed()) HangUp();
}

void GdbServer::Halt(const Stop& stop, GdbSession::Signal signal) {
  state_ = State::kStopped;
  Send(session_->Stopped(stop, signal));
}

void GdbServer::Send(const std::string& packet) {
  last_sent_ = FramePacket(packet);
  socket_.Send(last_sent_);
}

void GdbServer::Print(const std::string& text) {
  for (const std::string& packet : GdbSession::Printing(text)) Send(packet);
}

void GdbServer::HangUp() {
  // Closing with the last acknowledgement unread would reset the connection.
  if (socket_.connected()) socket_.Receive(kPollInterval);
  socket_.Disconnect();
}

}  // namespace tpuvp
