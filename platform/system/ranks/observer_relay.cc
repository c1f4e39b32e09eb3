#include "platform/system/ranks/observer_relay.h"

#include <algorithm>
#include <deque>
#include <tuple>

#include "platform/system/wire.h"

namespace tpuvp {
namespace {

enum class Hook : uint8_t {
  kIssue,
  kStart,
  kEnd,
  kSignalLanded,
  kWaitGranted,
  kSemaphoreSeen,
  kCoreStalled,
  kCoreHeld,
  kCoreResumed,
  kLinkBusy,
  kExit,
  kTrap,
  kScalarAccess,
  kHostWrite,
  kAllocate,
  kInstruction,
};

// What a command has beyond an entry.
template <typename Archive, typename SomeCommand>
void PassCommand(Archive& archive, SomeCommand& command) {
  archive(command.descriptor, command.program, command.touches_scalar_memory, command.work,
          command.start_cycle, command.end_cycle, command.ended, command.dropped);
}

class Recorder final : public CallRecorder {
 public:
  Recorder(const Clock& clock, ObserverWishes wishes) : clock_(clock), wishes_(std::move(wishes)) {}

  std::string TakeCalls() override {
    archive_.reset();
    return std::exchange(bytes_, {}).str();
  }

  void OnIssue(const Entry& entry) override { RecordEntry(Hook::kIssue, entry, 0); }
  void OnStart(const Entry& entry, Cycle cycle) override {
    RecordEntry(Hook::kStart, entry, cycle);
  }
  void OnEnd(const Entry& entry, Cycle cycle) override { RecordEntry(Hook::kEnd, entry, cycle); }
  void OnSignalLanded(Peer core, const SyncRequest& signal, Cycle cycle) override {
    Record(Hook::kSignalLanded, core, signal, cycle);
  }
  void OnWaitGranted(const SyncRequest& wait, Cycle cycle) override {
    Record(Hook::kWaitGranted, wait, cycle);
  }
  void OnSemaphoreSeen(const SyncRequest& request, Cycle cycle) override {
    Record(Hook::kSemaphoreSeen, request, cycle);
  }
  void OnCoreStalled(Peer core, Cycle cycle) override { Record(Hook::kCoreStalled, core, cycle); }
  void OnCoreHeld(Peer core, uint64_t pc, std::optional<QueueId> full_queue) override {
    Record(Hook::kCoreHeld, core, pc, full_queue);
  }
  void OnCoreResumed(Peer core, StallReason reason, Cycle cycle) override {
    Record(Hook::kCoreResumed, core, reason, cycle);
  }
  void OnLinkBusy(int chip, int direction, uint32_t bytes, Cycle start, Cycle end) override {
    Record(Hook::kLinkBusy, chip, direction, bytes, start, end);
  }
  void OnExit(Peer core, uint64_t pc, Cycle cycle) override {
    Record(Hook::kExit, core, pc, cycle);
  }
  void OnTrap(Peer core, uint64_t pc, uint64_t mcause, Cycle cycle) override {
    Record(Hook::kTrap, core, pc, mcause, cycle);
  }
  ScalarBounds BoundsOf(Peer core) const override { return wishes_.bounds[core - 1]; }
  void OnScalarAccess(Peer core, uint64_t pc, uint64_t address, uint64_t bytes, bool is_write,
                      Cycle cycle) override {
    Record(Hook::kScalarAccess, core, pc, address, bytes, is_write, cycle);
  }
  void OnHostWrite(Peer core, uint64_t address, uint64_t bytes) override {
    Record(Hook::kHostWrite, core, address, bytes);
  }
  void OnAllocate(Peer core, uint64_t pc, uint64_t address, uint64_t bytes, Cycle cycle) override {
    Record(Hook::kAllocate, core, pc, address, bytes, cycle);
  }
  bool WantsInstructions() const override { return wishes_.instructions; }
  void OnInstruction(Peer core, uint64_t pc, uint32_t word, Cycle cycle) override {
    if (wishes_.instructions) Record(Hook::kInstruction, core, pc, word, cycle);
  }

 private:
  template <typename... Arguments>
  void Record(Hook hook, const Arguments&... arguments) {
    if (!archive_) archive_.emplace(bytes_);
    (*archive_)(clock_.Now(), hook, arguments...);
  }

  void RecordEntry(Hook hook, const Entry& entry, Cycle cycle) {
    Record(hook, cycle, entry);
    if (entry.is_command()) PassCommand(*archive_, entry.command());
  }

  const Clock& clock_;
  ObserverWishes wishes_;
  std::ostringstream bytes_;
  std::optional<cereal::BinaryOutputArchive> archive_;
};

}  // namespace

ObserverWishes WishesOf(const Observer& observer, int cores) {
  ObserverWishes wishes{observer.WantsInstructions()};
  for (int core = 1; core <= cores; ++core) wishes.bounds.push_back(observer.BoundsOf(core));
  return wishes;
}

std::unique_ptr<CallRecorder> MakeCallRecorder(const Clock& clock,
                                               const std::optional<ObserverWishes>& wishes) {
  return wishes ? std::make_unique<Recorder>(clock, *wishes) : nullptr;
}

class CallPlayer::Tape {
 public:
  explicit Tape(const std::string& recording) : bytes_(recording) { Wind(); }

  // The kernel's, at the next call.
  Cycle cycle() const { return cycle_; }
  void Wind() { cycle_ = bytes_.peek() == EOF ? kNever : Read<Cycle>(); }
  cereal::BinaryInputArchive& archive() { return archive_; }

  template <typename Value>
  Value Read() {
    Value value{};
    archive_(value);
    return value;
  }

  template <typename... Arguments>
  void Call(Observer& observer, void (Observer::*hook)(Arguments...)) {
    // Braces fix the order of the reads.
    std::apply(hook, std::tuple{&observer, Read<std::decay_t<Arguments>>()...});
  }

 private:
  std::istringstream bytes_;
  cereal::BinaryInputArchive archive_{bytes_};
  Cycle cycle_ = kNever;
};

void CallPlayer::Play(const std::vector<std::string>& recordings) {
  std::deque<Tape> tapes;
  for (const std::string& recording : recordings) {
    if (!recording.empty()) tapes.emplace_back(recording);
  }
  const auto by_cycle = [](const Tape& a, const Tape& b) { return a.cycle() < b.cycle(); };
  while (!tapes.empty()) {
    Tape& tape = *std::min_element(tapes.begin(), tapes.end(), by_cycle);
    const Cycle cycle = tape.cycle();
    if (cycle == kNever || (failures_.first() && failures_.first()->cycle < cycle)) return;
    for (; tape.cycle() == cycle; tape.Wind()) PlayNext(tape);
  }
}

Command& CallPlayer::ReadEntry(Tape& tape) {
  const auto entry = tape.Read<Entry>();
  Command& copy = entries_[{entry.id.core, entry.id.sequence}];
  static_cast<Entry&>(copy) = entry;
  if (entry.is_command()) PassCommand(tape.archive(), copy);
  return copy;
}

void CallPlayer::PlayNext(Tape& tape) {
  const auto hook = tape.Read<Hook>();
  switch (hook) {
    case Hook::kIssue:
    case Hook::kStart:
    case Hook::kEnd: {
      const auto cycle = tape.Read<Cycle>();
      const Command& entry = ReadEntry(tape);
      if (hook == Hook::kIssue) return observer_.OnIssue(entry);
      if (hook == Hook::kStart) return observer_.OnStart(entry, cycle);
      observer_.OnEnd(entry, cycle);
      entries_.erase({entry.id.core, entry.id.sequence});
      return;
    }
    case Hook::kSignalLanded:
      return tape.Call(observer_, &Observer::OnSignalLanded);
    case Hook::kWaitGranted:
      return tape.Call(observer_, &Observer::OnWaitGranted);
    case Hook::kSemaphoreSeen:
      return tape.Call(observer_, &Observer::OnSemaphoreSeen);
    case Hook::kTrap:
      return tape.Call(observer_, &Observer::OnTrap);
    case Hook::kCoreStalled:
      return tape.Call(observer_, &Observer::OnCoreStalled);
    case Hook::kCoreHeld:
      return tape.Call(observer_, &Observer::OnCoreHeld);
    case Hook::kCoreResumed:
      return tape.Call(observer_, &Observer::OnCoreResumed);
    case Hook::kLinkBusy:
      return tape.Call(observer_, &Observer::OnLinkBusy);
    case Hook::kExit:
      return tape.Call(observer_, &Observer::OnExit);
    case Hook::kScalarAccess:
      return tape.Call(observer_, &Observer::OnScalarAccess);
    case Hook::kHostWrite:
      return tape.Call(observer_, &Observer::OnHostWrite);
    case Hook::kAllocate:
      return tape.Call(observer_, &Observer::OnAllocate);
    case Hook::kInstruction:
      return tape.Call(observer_, &Observer::OnInstruction);
  }
}

}  // namespace tpuvp
