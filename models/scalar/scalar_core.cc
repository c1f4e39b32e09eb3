#include "models/scalar/scalar_core.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "models/arch/isa/csrs.h"
#include "models/kernel/observer.h"

namespace tpuvp {
namespace {

constexpr int kStackPointer = 2;
constexpr int kA0 = 10;
constexpr int kA1 = 11;
constexpr int kA2 = 12;
constexpr int kA7 = 17;

// Linux's numbers.
constexpr uint64_t kWriteCall = 64;
constexpr uint64_t kExitCall = 93;
constexpr uint64_t kExitGroupCall = 94;
constexpr int64_t kBadDescriptorError = -9;

std::string OutOfRangeText(const DataAccess& access, const char* what, uint64_t size_bytes) {
  const std::optional<MemorySpace> space = SpaceOf(access.address);
  const bool is_tensor_memory = space && *space != MemorySpace::kScalar;
  return fmt::format(
      "{} of {} bytes at {:#x} is outside scalar memory, which ends at {:#x}{}", what, access.bytes,
      access.address, size_bytes,
      is_tensor_memory ? fmt::format("; only a copy reaches {}", WindowOf(*space).name) : "");
}

}  // namespace

ScalarCore::ScalarCore(const sc_core::sc_module_name& name, const Place& place,
                       const ChipConfig& chip, const TorusPosition& torus, const ScalarSetup& setup,
                       TraceScope core_scope)
    : Block(name, place),
      memory_port("memory",
                  [this](const PortAccess& access) {
                    ScalarMemory& memory = hart_.memory;
                    if (!memory.Holds(access.address, access.bytes)) return false;
                    access.is_write ? memory.Write(access.address, access.data, access.bytes)
                                    : memory.Read(access.address, access.data, access.bytes);
                    return true;
                  }),
      chip_(chip),
      torus_(torus),
      setup_(setup),
      hart_(chip.scalar, *setup.image),
      meter_(core_scope.Child("scalar")),
      pc_probe_(core_scope.Child("scalar").Number("pc", 32)),
      region_probe_(core_scope.Child("scalar").Number("region", 64)) {
  unit_of_queue_.fill(kNoUnit);
  commands.inbox().set_wakes(false);
}

void ScalarCore::Connect(Target<Issue, Credit>& unit, QueueId first_queue, int queue_count) {
  commands.bind(unit);
  std::fill_n(&unit_of_queue_[first_queue], queue_count, units_++);
}

void ScalarCore::Launch(Cycle cycle) {
  hart_.registers = {};
  hart_.registers.pc = setup_.image->entry();
  hart_.registers.x[kStackPointer] = hart_.memory.size_bytes();
  hart_.cycle = cycle + clock().CyclesInNs(chip_.core.launch_ns);
  launch_cycle_ = cycle;
  hart_.trail = {};
  NoteCounts(cycle);
  region_ = 0;
  exit_cycle_.reset();
  state_ = State::kLaunching;
  watched_ = pc_probe_ || setup_.debug || (run().observer && run().observer->WantsInstructions());
  WakeAt(hart_.cycle);
}

void ScalarCore::OnReset() {
  verdict_ = {};
  self_tests_in_flight_ = 0;
  hart_.memory.Restore();
  state_ = State::kOff;
  yielded_cycle_ = kNever;
  exit_cycle_.reset();
  exit_status_ = 0;
  depths_ = {};
  entries_in_flight_ = 0;
  copies_in_flight_ = 0;
  sync_pool_ = {};
  command_pool_ = {};
  commands.inbox().set_wakes(false);
  meter_.Enter(Activity::kIdle, now());
}

std::optional<QueueId> ScalarCore::full_queue() const {
  return state_ == State::kQueueFull ? std::optional(full_queue_) : std::nullopt;
}

Trail::Point ScalarCore::CountsAt(Cycle end) const {
  const bool may_be_ahead = hart_.cycle > end && end < setup_.max_cycles;
  if (may_be_ahead) return hart_.trail.At(end);
  return {end, hart_.instructions, counters_.waits, counters_.signals};
}

QueueCounters ScalarCore::Counters(Cycle end) const {
  QueueCounters counters = counters_;
  counters.waits = CountsAt(end).waits;
  counters.signals = CountsAt(end).signals;
  meter_.Read(end, counters);
  // A run that was cut short may find the core ahead, which it can only be while busy.
  const Cycle total = counters.busy_cycles + counters.stalled_cycles + counters.idle_cycles;
  counters.busy_cycles -= std::min(total - end, counters.busy_cycles);
  return counters;
}

Cycle ScalarCore::Step(Cycle now) {
  TakeCredits(now);
  hart_.trail.ForgetBefore(clock().CycleAt(now_ticks()));
  sleep_until_ = kNever;
  if (!Resume(now)) return sleep_until_;

  // The interpreter overshoots, so near the cycle limit the core goes one instruction at a time.
  const Cycle fast_until =
      watched_ ? 0 : setup_.max_cycles - std::min(setup_.max_cycles, hart_.OvershootCycles());
  const Cycle quantum = setup_.debug ? 0 : std::min(setup_.quantum_cycles, kNever / 2);
  const Cycle horizon = std::min(now + quantum + 1, setup_.max_cycles);
  try {
    do {
      if (hart_.cycle < std::min(horizon, fast_until)) hart_.Run(std::min(horizon, fast_until));
      if (hart_.cycle >= horizon) return hart_.cycle > now ? hart_.cycle : kNever;
    } while (ExecuteNext(now));
  } catch (const Fault& fault) {
    // An instruction that faults has changed nothing, so it can be tried again in its own cycle.
    if (hart_.cycle > now) return hart_.cycle;
    Halt();
    const uint64_t pc = hart_.registers.pc;
    const bool fetched = pc % kInstructionBytes == 0 && hart_.memory.Holds(pc, kInstructionBytes);
    const EntryId core = {0, place().peer(), kScalarQueue};
    if (fetched && pc == hart_.indirect_target && hart_.memory.WordAt(pc) == 0) {
      Fail(core, hart_.indirect_jump_pc,
           fmt::format("{} at {:#x}, where this jump leads", fault.what(), pc));
    } else {
      Fail(core, fetched ? pc : hart_.jump_pc, fault.what());
    }
  }
  return sleep_until_;
}

bool ScalarCore::Resume(Cycle now) {
  switch (state_) {
    case State::kOff:
      return false;
    case State::kLaunching:
      EndStall(StallReason::kUnfinished, now);
      return true;
    case State::kRunning:
      return true;
    case State::kQueueFull:
      if (depths_[full_queue_] == run().queue_depth) return false;
      EndStall(StallReason::kQueueFull, now);
      return true;
    case State::kWaiting:
      if (!semaphores.inbox().HasDue(now)) return false;
      EndStall(semaphores.inbox().Pop().reason, now);
      if (Observer* observer = run().observer) observer->OnEnd(own_entry_, now);
      hart_.Complete(0);
      return true;
    case State::kDraining:
      FinishExit(now);
      return false;
  }
  return false;
}

void ScalarCore::Stall(State state) {
  state_ = state;
  meter_.Enter(Activity::kStalled, hart_.cycle);
  if (Observer* observer = run().observer) observer->OnCoreStalled(place().peer(), hart_.cycle);
  commands.inbox().set_wakes(state != State::kWaiting);
}

void ScalarCore::EndStall(StallReason reason, Cycle now) {
  state_ = State::kRunning;
  hart_.cycle = std::max(hart_.cycle, now);
  meter_.Blame(reason, hart_.cycle);
  meter_.Enter(Activity::kBusy, hart_.cycle);
  if (Observer* observer = run().observer)
    observer->OnCoreResumed(place().peer(), reason, hart_.cycle);
  commands.inbox().set_wakes(false);
}

void ScalarCore::FinishExit(Cycle now) {
  if (entries_in_flight_ > 0) return;
  if (hart_.cycle > now) {
    sleep_until_ = hart_.cycle;
    return;
  }
  meter_.Blame(StallReason::kDraining, now);
  meter_.Enter(Activity::kIdle, now);
  if (Observer* observer = run().observer)
    observer->OnCoreResumed(place().peer(), StallReason::kDraining, now);
  state_ = State::kOff;
  exit_cycle_ = now;
  if (on_exit) on_exit();
}

// Lets the kernel reach the core's cycle, and then lets that cycle's other blocks go first.
bool ScalarCore::CatchUp(Cycle now) {
  if (hart_.cycle == now && yielded_cycle_ == now) return true;
  if (hart_.cycle == now) yielded_cycle_ = now;
  sleep_until_ = hart_.cycle;
  return false;
}

// Checks a range, and keeps the core in step with the copies that may touch it.
bool ScalarCore::MayAccess(const DataAccess& access, const char* what, Cycle now) {
  const ScalarMemory& memory = hart_.memory;
  if (!memory.Holds(access.address, access.bytes)) {
    throw Fault(OutOfRangeText(access, what, memory.size_bytes()));
  }
  if (!memory.IsGuarded(access.address, access.bytes)) return true;
  if (copies_in_flight_ > 0 && !CatchUp(now)) return false;
  if (on_shared_access) on_shared_access(access);
  if (Observer* observer = run().observer) {
    observer->OnScalarAccess(place().peer(), hart_.registers.pc, access.address, access.bytes,
                             access.is_write, hart_.cycle);
  }
  return true;
}

bool ScalarCore::ExecuteNext(Cycle now) {
  const uint64_t pc = hart_.registers.pc;
  if (pc % kInstructionBytes != 0) throw Fault(fmt::format("jump to misaligned address {:#x}", pc));
  if (!MayAccess({pc, kInstructionBytes}, "instruction fetch", now)) return false;
  const Op op = hart_.Fetch();
  if (!watched_) return Execute(op, now);

  if (setup_.debug != nullptr && StopsForDebugger(op)) {
    sleep_until_ = now;
    return false;
  }
  const Cycle cycle = hart_.cycle;
  const uint32_t word = hart_.memory.WordAt(pc);
  pc_probe_.Set(cycle, pc);
  const bool goes_on = Execute(op, now);
  const bool executed = goes_on || state_ == State::kWaiting || state_ == State::kDraining;
  if (executed && run().observer) run().observer->OnInstruction(place().peer(), pc, word, cycle);
  return goes_on;
}

bool ScalarCore::Execute(const Op& op, Cycle now) {
  if (op.code == kIllegalCode) {
    const uint32_t word = hart_.memory.WordAt(hart_.registers.pc);
    throw Fault(fmt::format("illegal instruction {:#010x}", word));
  }
  const ScalarOpInfo& info = kScalarOps[op.code];
  if ((info.match & kOpcodeMask) == kTpuOpcode) return ExecuteTpu(op, now);
  if (info.form == ScalarForm::kCsr || info.form == ScalarForm::kCsrImmediate) {
    return ExecuteCsr(op, now);
  }
  if (op.code == ScalarCode("ecall")) return ExecuteEcall(now);
  if (op.code == ScalarCode("ebreak")) {
    if (setup_.debug == nullptr) throw Fault("ebreak, with no debugger attached");
    hart_.Complete(1);
    return true;
  }
  const DataAccess access = hart_.AccessOf(op);
  if (!MayAccess(access, access.is_write ? "store" : "load", now)) return false;
  const uint64_t executed = hart_.instructions;
  hart_.Step();
  if (hart_.instructions == executed) {
    throw std::logic_error(fmt::format("{} has no case in Hart::Interpret", info.mnemonic));
  }
  return true;
}

bool ScalarCore::ExecuteCsr(const Op& op, Cycle now) {
  const auto number = static_cast<uint32_t>(op.immediate);
  // A verdict comes with a credit, which a core that runs ahead has not seen yet.
  if (IsSelfTestCsr(number)) {
    if (!CatchUp(now)) return false;
    if (self_tests_in_flight_ > 0) {
      throw Fault("race on a self-test's verdict: wait for a signal behind the test first");
    }
  }
  const Cycle cycles = hart_.cycle - launch_cycle_;
  std::optional<uint64_t> value = ConstantCsr(number, chip_, place(), torus_);
  if (number == CsrNumber("cycle")) value = cycles;
  if (number == CsrNumber("time")) value = static_cast<double>(cycles) * 1e3 / chip_.core.clock_mhz;
  if (number == CsrNumber("instret")) value = hart_.instructions;
  if (number == CsrNumber("region")) value = region_;
  if (number == CsrNumber("selftest_cells")) value = verdict_.cells;
  if (number == CsrNumber("selftest_row")) value = verdict_.row;
  if (number == CsrNumber("selftest_col")) value = verdict_.col;
  if (!value) throw Fault(fmt::format("illegal instruction: there is no CSR {:#x}", number));

  const bool replaces = op.code == ScalarCode("csrrw") || op.code == ScalarCode("csrrwi");
  const bool sets = op.code == ScalarCode("csrrs") || op.code == ScalarCode("csrrsi");
  if (replaces || op.rs1 != 0) {
    if (number != CsrNumber("region")) {
      throw Fault(fmt::format("illegal instruction: CSR {} is read-only", FindCsr(number)->name));
    }
    const bool is_register = kScalarOps[op.code].form == ScalarForm::kCsr;
    const uint64_t operand = is_register ? hart_.registers.x[op.rs1] : op.rs1;
    region_ = replaces ? operand : (sets ? region_ | operand : region_ & ~operand);
    region_probe_.Set(hart_.cycle, region_);
  }
  hart_.registers.x[op.rd] = *value;
  hart_.Complete(1);
  return true;
}

bool ScalarCore::ExecuteEcall(Cycle now) {
  if (!CatchUp(now)) return false;
  auto& x = hart_.registers.x;
  if (x[kA7] == kExitCall || x[kA7] == kExitGroupCall) {
    exit_status_ = static_cast<int32_t>(x[kA0]);
    if (exit_status_ != 0) {
      run().failures.Report({FailureKind::kExitStatus, now, place().chip, place().core, "scalar",
                             hart_.registers.pc, fmt::format("exit status {}", exit_status_)});
    } else if (Observer* observer = run().observer) {
      observer->OnExit(place().peer(), hart_.registers.pc, now);
    }
    ++hart_.instructions;
    NoteCounts(now);
    sleep_until_ = ++hart_.cycle;
    Stall(State::kDraining);
    return false;
  }
  if (x[kA7] != kWriteCall) {
    throw Fault(fmt::format("ecall {} is not supported; 64 writes and 93 exits", x[kA7]));
  }
  if (x[kA0] == 1 || x[kA0] == 2) {
    if (!MayAccess({x[kA1], x[kA2]}, "write call", now)) return false;
    std::string text(x[kA2], '\0');
    hart_.memory.Read(x[kA1], text.data(), text.size());
    if (setup_.on_write) setup_.on_write(*this, static_cast<int>(x[kA0]), std::move(text));
    x[kA0] = x[kA2];
  } else {
    x[kA0] = kBadDescriptorError;
  }
  hart_.Complete(1);
  return true;
}

bool ScalarCore::StopsForDebugger(const Op& op) {
  DebugControl& debug = *setup_.debug;
  const bool held = debug.held.count(place().peer()) != 0;
  if (!held && stopped_at_ == hart_.instructions) return false;
  DebugStop stop{place().peer()};
  const DataAccess access = op.code == kIllegalCode ? DataAccess{} : hart_.AccessOf(op);
  const auto hit = std::find_if(
      debug.watchpoints.begin(), debug.watchpoints.end(), [&](const Watchpoint& watch) {
        return (access.is_write ? watch.on_write : watch.on_read) && access.bytes > 0 &&
               access.address < watch.address + watch.bytes &&
               watch.address < access.address + access.bytes;
      });
  if (held) {
    stop.reason = DebugStop::Reason::kHeld;
  } else if (debug.breakpoints.count(hart_.registers.pc) != 0) {
    stop.reason = DebugStop::Reason::kBreakpoint;
  } else if (op.code == ScalarCode("ebreak")) {
    stop.reason = DebugStop::Reason::kEbreak;
  } else if (hit != debug.watchpoints.end()) {
    stop = {stop.core, DebugStop::Reason::kWatchpoint, *hit};
  } else if (debug.stepping.count(stop.core) != 0) {
    stop.reason = DebugStop::Reason::kStep;
  } else {
    return false;
  }
  if (!held) stopped_at_ = hart_.instructions;
  debug.stops.push_back(stop);
  if (debug.on_stop) debug.on_stop();
  return true;
}

}  // namespace tpuvp
