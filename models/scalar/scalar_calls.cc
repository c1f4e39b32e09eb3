// The scalar core's calls to the host.

#include <fmt/core.h>

#include <utility>

#include "models/kernel/observer.h"
#include "models/scalar/fast/fast_core.h"
#include "models/scalar/scalar_core.h"

namespace tpuvp {
namespace {

constexpr int kA0 = 10;
constexpr int kA1 = 11;
constexpr int kA2 = 12;
constexpr int kA7 = 17;

}  // namespace

// Lives for one call, in a cycle in which the core has caught up.
class ScalarCore::Call final : public Caller {
 public:
  Call(ScalarCore& core, const char* what)
      : core_(core), what_(what), pc_(core.hart_.registers.pc) {}

  std::string Read(uint64_t address, uint64_t bytes) override {
    Check({address, bytes, /*is_write=*/false});
    std::string text(bytes, '\0');
    core_.hart_.memory.Read(address, text.data(), bytes);
    return text;
  }
  void Write(uint64_t address, std::string_view bytes) override {
    Check({address, bytes.size(), /*is_write=*/true});
    core_.hart_.memory.Write(address, bytes.data(), bytes.size());
  }
  void Print(int descriptor, std::string text) override {
    if (core_.setup_.on_write) core_.setup_.on_write(core_, descriptor, std::move(text));
  }
  void Exit(int32_t status) override { exit_status_ = status; }
  uint64_t Nanoseconds() const override {
    if (core_.fast_) core_.fast_->OnClockRead();
    return core_.clint_.NanosecondsAt(core_.hart_.cycle);
  }

  // Once the instruction has completed. Returns whether the core goes on.
  bool Finish(Cycle now) const {
    if (!exit_status_) return true;
    core_.hart_.registers.pc = pc_;
    core_.BeginExit(*exit_status_, now);
    return false;
  }

 private:
  // No handler hears of a bad pointer here, since it is the host that follows it.
  void Check(const DataAccess& access) const {
    if (access.bytes == 0) return;
    if (!core_.hart_.memory.Holds(access.address, access.bytes)) {
      throw Fault(core_.OutOfRangeText(access, what_));
    }
    core_.MayAccess(access, what_, core_.now());
    if (core_.fast_) core_.fast_->OnHostAccess(access);
  }

  ScalarCore& core_;
  const char* what_;
  uint64_t pc_;
  std::optional<int32_t> exit_status_;
};

bool ScalarCore::ExecuteEcall(Cycle now) {
  if (traps_.has_handler()) {
    EnterException(ExceptionCause::kEnvironmentCall, 0, "ecall");
    return true;
  }
  if (!CatchUp(now)) return false;
  auto& x = hart_.registers.x;
  Call call(*this, "write call");
  x[kA0] = SystemCall(call, x[kA7], x[kA0], x[kA1], x[kA2]);
  hart_.Complete(1);
  return call.Finish(now);
}

bool ScalarCore::IsSemihostingCall(const Op& op) const {
  const uint64_t first = hart_.registers.pc - kInstructionBytes;
  const ScalarMemory& memory = hart_.memory;
  return op.bytes == kInstructionBytes && memory.Holds(first, 3 * kInstructionBytes) &&
         memory.At<uint32_t>(first) == Semihost::kOpening &&
         memory.At<uint32_t>(first + 2 * kInstructionBytes) == Semihost::kClosing;
}

bool ScalarCore::ExecuteEbreak(const Op& op, Cycle now) {
  if (IsSemihostingCall(op)) {
    if (!CatchUp(now)) return false;
    auto& x = hart_.registers.x;
    Call call(*this, "semihosting access");
    x[kA0] = semihost_.Call(call, x[kA0], x[kA1]);
    hart_.Complete(1);
    return call.Finish(now);
  }
  if (traps_.has_handler()) {
    EnterException(ExceptionCause::kBreakpoint, hart_.registers.pc, "ebreak");
  } else if (setup_.debug != nullptr) {
    hart_.Complete(1, op.bytes);
  } else {
    throw Fault("ebreak, with no debugger attached");
  }
  return true;
}

bool ScalarCore::StoreToHost(const Op& op, const DataAccess& access, Cycle now) {
  if (!CatchUp(now)) return false;
  ScalarMemory& memory = hart_.memory;
  const uint64_t tohost = *memory.image().tohost();
  Call call(*this, "tohost access");
  const uint64_t pc = hart_.registers.pc;
  hart_.TransferInMemory(op, access);
  if (fast_) fast_->OnHostAccess({tohost, sizeof(uint64_t)});
  const auto request = memory.At<uint64_t>(tohost);
  if (request == 0) return true;

  // Whatever goes wrong is the store's fault, in the store's cycle.
  const uint64_t next_pc = std::exchange(hart_.registers.pc, pc);
  const Cycle next_cycle = std::exchange(hart_.cycle, now);
  const uint64_t answer = ToHostCall(call, request);
  hart_.registers.pc = next_pc;
  hart_.cycle = next_cycle;
  const uint64_t taken = 0;
  memory.Write(tohost, &taken, sizeof taken);
  const std::optional<uint64_t> fromhost = memory.image().fromhost();
  if (fromhost && answer != 0) memory.Write(*fromhost, &answer, sizeof answer);
  return call.Finish(now);
}

void ScalarCore::BeginExit(int32_t status, Cycle now) {
  exit_status_ = status;
  if (status != 0) {
    run().failures.Report({FailureKind::kExitStatus, now, place().chip, place().core, "scalar",
                           hart_.registers.pc, fmt::format("exit status {}", status)});
  } else if (Observer* observer = run().observer) {
    observer->OnExit(place().peer(), hart_.registers.pc, now);
  }
  NoteCounts(now);
  sleep_until_ = hart_.cycle;
  Stall(State::kDraining);
}

}  // namespace tpuvp
