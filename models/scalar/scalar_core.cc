#include "models/scalar/scalar_core.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "models/kernel/observer.h"
#include "models/scalar/fast/fast_core.h"

namespace tpuvp {
namespace {

// Fails the run whether or not there is a handler.
class BoundsViolation : public Fault {
 public:
  using Fault::Fault;
};

ScalarImage& ImageOf(const Place& place, const ScalarSetup& setup) {
  return *(setup.image_of_core.empty() ? setup.image : setup.image_of_core[place.peer() - 1]);
}

Clint ClintOf(const Place& place, const ChipConfig& chip, Cycle launch_cycle) {
  return {chip.core.clock_mhz, place.peer() - 1, launch_cycle, place.run->clock.last_cycle() - 1};
}

}  // namespace

ScalarCore::ScalarCore(const sc_core::sc_module_name& name, const Place& place,
                       const ChipConfig& chip, const TorusPosition& torus, const ScalarSetup& setup,
                       TraceScope core_scope)
    : Block(name, place),
      memory_port(
          "memory",
          [this](const PortAccess& access) {
            ScalarMemory& memory = hart_.memory;
            if (!memory.Holds(access.address, access.bytes)) return false;
            if (access.is_write && hart_.reservation.Overlaps(access.address, access.bytes)) {
              hart_.reservation = {};
            }
            access.is_write ? memory.Write(access.address, access.data, access.bytes)
                            : memory.Read(access.address, access.data, access.bytes);
            return true;
          }),
      chip_(chip),
      torus_(torus),
      setup_(setup),
      hart_(chip.scalar, ImageOf(place, setup)),
      clint_(ClintOf(place, chip, 0)),
      meter_(core_scope.Child("scalar")),
      probes_(core_scope ? std::make_unique<ScalarProbes>(core_scope.Child("scalar")) : nullptr) {
  unit_of_queue_.fill(kNoUnit);
  commands.inbox().set_wakes(false);
  if (setup.shortcuts != nullptr) fast_ = std::make_unique<FastCore>(*this, *setup.shortcuts);
}

ScalarCore::~ScalarCore() = default;

void ScalarCore::Connect(Target<Issue, Credit>& unit, QueueId first_queue, int queue_count) {
  commands.bind(unit);
  std::fill_n(&unit_of_queue_[first_queue], queue_count, units_++);
}

void ScalarCore::Launch(Cycle cycle) {
  hart_.registers = {};
  hart_.registers.pc = hart_.memory.image().entry();
  hart_.registers.x[kStackPointer] = hart_.memory.end();
  hart_.reservation = {};
  hart_.cycle = cycle + clock().CyclesInNs(chip_.core.launch_ns);
  launch_cycle_ = cycle;
  hart_.trail = {};
  NoteCounts(cycle);
  traps_ = {};
  clint_ = ClintOf(place(), chip_, cycle);
  performance_ = {};
  semihost_ = {};
  region_ = 0;
  exit_cycle_.reset();
  state_ = State::kLaunching;
  if (probes_) probes_->OnLaunch(hart_.memory.image().code_map(), cycle);
  watched_ = (probes_ && probes_->follows_instructions()) || setup_.debug ||
             (run().observer && run().observer->WantsInstructions());
  const ScalarBounds bounds =
      run().observer ? run().observer->BoundsOf(place().peer()) : ScalarBounds{};
  hart_.memory.set_null_bytes(bounds.null_bytes);
  hart_.stack_limit = bounds.stack_limit;
  WakeAt(hart_.cycle);
}

void ScalarCore::OnReset() {
  verdict_ = {};
  self_tests_in_flight_ = 0;
  hart_.Commit();
  hart_.memory.Restore();
  state_ = State::kOff;
  yielded_cycle_ = kNever;
  exit_cycle_.reset();
  exit_status_ = 0;
  depths_ = {};
  entries_in_flight_ = 0;
  copies_in_flight_ = 0;
  answer_.reset();
  interrupter_.reset();
  level_ = {};
  faults_.clear();
  sync_pool_ = {};
  command_pool_ = {};
  commands.inbox().set_wakes(false);
  meter_.Enter(Activity::kIdle, now());
}

void ScalarCore::OnBeginJob(Cycle /*origin*/) {
  hart_.cycle = hart_.instructions = traps_taken_ = sequence_ = 0;
  hart_.trail = {};
  yielded_cycle_ = kNever;
  exit_cycle_.reset();
  stopped_at_.reset();
  counters_ = {};
  meter_.Restart();
  if (probes_) probes_->Restart();
}

void ScalarCore::ListMemory(WorkingSet& set) const {
  Block::ListMemory(set);
  set.Add(*this);
  sync_pool_.ListMemory(set);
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
  TakeGrants(now);
  hart_.trail.ForgetBefore(clock().CycleAt(now_ticks()));
  sleep_until_ = kNever;
  if (hart_.is_speculating()) SettleSpeculation(now);
  const Cycle next = RunToHorizon(now);
  commands.inbox().set_wakes(state_ == State::kQueueFull || state_ == State::kDraining ||
                             (traps_.waking_interrupts() & BitOf(Interrupt::kUnitFault)) != 0);
  return next;
}

Cycle ScalarCore::RunToHorizon(Cycle now) {
  const Cycle quantum = setup_.debug ? 0 : std::min(setup_.quantum_cycles, kNever / 2);
  const Cycle horizon =
      std::min({now + quantum + 1, setup_.max_cycles, fast_ ? fast_->horizon() : kNever});
  try {
    while (Resume(now)) {
      if (hart_.cycle >= horizon) return hart_.cycle > now ? hart_.cycle : kNever;
      // A core that has just stalled may still have to set its alarm.
      if (!Proceed(now, horizon) && state_ == State::kRunning) break;
    }
  } catch (const Fault& fault) {
    // An instruction that faults has changed nothing, so it can be tried again in its own cycle.
    if (hart_.cycle > now) return hart_.cycle;
    const bool is_check = dynamic_cast<const BoundsViolation*>(&fault) != nullptr;
    FailAtPc(is_check ? FailureKind::kCheck : FailureKind::kFault, fault.what());
  }
  return sleep_until_;
}

void ScalarCore::FailAtPc(FailureKind kind, const char* text) {
  Halt();
  const uint64_t pc = hart_.registers.pc;
  const bool fetched = pc % kCompressedBytes == 0 && hart_.memory.Holds(pc, kCompressedBytes);
  const bool jumped_astray =
      pc == hart_.jump_target && (!fetched || hart_.memory.At<uint16_t>(pc) == 0);
  run().failures.Report({kind, now(), place().chip, place().core, "scalar",
                         jumped_astray ? hart_.jump_pc : pc,
                         jumped_astray && fetched && kind == FailureKind::kFault
                             ? fmt::format("{} at {:#x}, where this jump leads", text, pc)
                             : text});
}

bool ScalarCore::Proceed(Cycle now, Cycle horizon) {
  try {
    if (traps_.trapping_interrupts() != 0) return ProceedInterruptibly(now, horizon);
    if (!watched_) hart_.Run(horizon);
    return hart_.cycle >= horizon || ExecuteNext(now);
  } catch (const ScalarException& exception) {
    if (!traps_.has_handler()) throw;
    EnterException(exception.cause(), exception.address(), exception.what());
    return true;
  }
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
      if (depths_[full_queue_] == run().queue_depth && !AwaitTrap(now)) {
        return false;
      }
      EndStall(StallReason::kQueueFull, now);
      return true;
    case State::kWaiting:
      return ResumeFromWait(now);
    case State::kAsking:
      if (!answer_) return false;
      hart_.registers.x[answer_register_] = std::exchange(answer_, std::nullopt)->value;
      hart_.cycle = std::max(hart_.cycle, now);
      hart_.Complete(0);
      state_ = State::kRunning;
      return true;
    case State::kAsleep: {
      const uint64_t pending = AwaitInterrupts(traps_.waking_interrupts(), now);
      if (pending == 0) return false;
      EndStall(SourceOf(pending), now);
      hart_.Complete(0);
      return true;
    }
    case State::kDraining:
      FinishExit(now);
      return false;
  }
  return false;
}

// An interrupt withdraws the wait, unless that passes first. It then runs again after the handler.
bool ScalarCore::ResumeFromWait(Cycle now) {
  if (!answer_) {
    const uint64_t pending = interrupter_ ? 0 : AwaitTrap(now);
    if (pending == 0) return false;
    interrupter_ = SourceOf(pending);
    SyncRequest request = RequestOf(own_entry_);
    request.kind = SyncRequest::Kind::kWithdraw;
    semaphores.Send(request, now + 1);
    return false;
  }
  const bool has_passed = answer_->kind == Grant::Kind::kPassed;
  EndStall(has_passed ? answer_->reason : *interrupter_, now);
  answer_.reset();
  interrupter_.reset();
  if (Observer* observer = run().observer) observer->OnEnd(own_entry_, now);
  if (has_passed) hart_.Complete(0);
  if (fast_) fast_->OnTpuInstructionDone();
  return true;
}

void ScalarCore::Stall(State state) {
  state_ = state;
  meter_.Enter(Activity::kStalled, hart_.cycle);
  Observer* observer = run().observer;
  if (observer == nullptr) return;
  if (state == State::kQueueFull || state == State::kAsleep) {
    observer->OnCoreHeld(place().peer(), hart_.registers.pc, full_queue());
  }
  observer->OnCoreStalled(place().peer(), hart_.cycle);
}

void ScalarCore::EndStall(StallReason reason, Cycle now) {
  state_ = State::kRunning;
  sleep_until_ = kNever;
  hart_.cycle = std::max(hart_.cycle, now);
  const Cycle stalled_cycles = meter_.Blame(reason, hart_.cycle);
  performance_.Add(CounterEvent::kStalledCycles, kScalarQueue, stalled_cycles);
  ledger_.Resume({0, place().peer(), kScalarQueue}, region_, reason, stalled_cycles, now);
  meter_.Enter(Activity::kBusy, hart_.cycle);
  if (Observer* observer = run().observer)
    observer->OnCoreResumed(place().peer(), reason, hart_.cycle);
}

void ScalarCore::FinishExit(Cycle now) {
  if (entries_in_flight_ > 0 && faults_.empty()) return;
  if (hart_.cycle > now) {
    sleep_until_ = hart_.cycle;
    return;
  }
  if (!faults_.empty()) return FailForUnclearedFault();
  meter_.Blame(StallReason::kDraining, now);
  meter_.Enter(Activity::kIdle, now);
  if (Observer* observer = run().observer)
    observer->OnCoreResumed(place().peer(), StallReason::kDraining, now);
  state_ = State::kOff;
  exit_cycle_ = now;
  // A pod's outcome and report then need no more memory than its run did.
  sync_pool_ = {};
  command_pool_ = {};
  if (on_exit) on_exit();
}

// Lets the kernel reach the core's cycle, and then lets that cycle's other blocks go first.
bool ScalarCore::CatchUp(Cycle now) {
  if (hart_.cycle == now && yielded_cycle_ == now) return true;
  if (hart_.cycle == now) yielded_cycle_ = now;
  sleep_until_ = hart_.cycle;
  return false;
}

std::string ScalarCore::OutOfRangeText(const DataAccess& access, const char* what) const {
  const ScalarMemory& memory = hart_.memory;
  const std::optional<MemorySpace> space = SpaceOf(access.address);
  const bool is_tensor_memory = space && *space != MemorySpace::kScalar;
  const bool is_below = access.address < memory.base() && !is_tensor_memory;
  return fmt::format(
      "{} of {} bytes at {:#x} is outside scalar memory, which {} at {:#x}{}", what, access.bytes,
      access.address, is_below ? "starts" : "ends", is_below ? memory.base() : memory.end(),
      is_tensor_memory ? fmt::format("; only a copy reaches {}", WindowOf(*space).name) : "");
}

// Checks a range, and keeps the core in step with the copies that may touch it.
bool ScalarCore::MayAccess(const DataAccess& access, const char* what, Cycle now) {
  const ScalarMemory& memory = hart_.memory;
  if (access.address < memory.null_bytes()) {
    throw BoundsViolation(
        fmt::format("null pointer: {} of {} bytes at {:#x}", what, access.bytes, access.address));
  }
  if (!memory.Holds(access.address, access.bytes)) {
    // mtval names the part of an access that is out of range.
    throw ScalarException(
        access.is_write ? ExceptionCause::kStoreAccess : ExceptionCause::kLoadAccess,
        memory.Holds(access.address, 0) ? memory.end() : access.address,
        OutOfRangeText(access, what));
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

bool ScalarCore::MayFetch(Cycle now) {
  const uint64_t pc = hart_.registers.pc;
  ScalarMemory& memory = hart_.memory;
  // Only a debugger or an entry point can make it odd.
  if (pc % kCompressedBytes != 0) throw Fault(fmt::format("jump to misaligned address {:#x}", pc));
  if (pc % kPageBytes <= kPageBytes - kInstructionBytes && memory.QuickCodePage(pc)) return true;
  const bool starts_inside = memory.Holds(pc, kCompressedBytes);
  DataAccess fetch{pc, kInstructionBytes};
  if (starts_inside) fetch.bytes = InstructionBytes(memory.At<uint16_t>(pc));
  if (memory.Holds(pc, fetch.bytes)) return MayAccess(fetch, "instruction fetch", now);
  throw ScalarException(ExceptionCause::kFetchAccess, starts_inside ? memory.end() : pc,
                        OutOfRangeText(fetch, "instruction fetch"));
}

bool ScalarCore::ExecuteNext(Cycle now) {
  if (!MayFetch(now)) return false;
  const Op op = hart_.Fetch();
  if (!watched_) return Execute(op, now);

  if (setup_.debug != nullptr && StopsForDebugger(op)) {
    sleep_until_ = now;
    return false;
  }
  const uint64_t pc = hart_.registers.pc;
  const Cycle cycle = hart_.cycle;
  const uint32_t word = hart_.FetchBits();
  if (probes_) probes_->OnInstruction(*this);
  const bool goes_on = Execute(op, now);
  const bool executed = goes_on || (state_ != State::kRunning && state_ != State::kQueueFull);
  if (executed && run().observer) run().observer->OnInstruction(place().peer(), pc, word, cycle);
  return goes_on;
}

bool ScalarCore::Execute(const Op& op, Cycle now) {
  if (fast_ && fast_->Intercept(op)) return true;
  switch (op.code) {
    case kIllegalCode:
      throw ScalarException::Illegal(
          fmt::format("illegal instruction {:#010x}", hart_.FetchBits()));
    case ScalarCode("ecall"):
      return ExecuteEcall(now);
    case ScalarCode("ebreak"):
      return ExecuteEbreak(op, now);
    case ScalarCode("mret"):
      JumpTo(traps_.Return());
      if (probes_) probes_->OnTrapReturn(hart_.cycle);
      return true;
    case ScalarCode("wfi"):
      ++hart_.cycle;
      Stall(State::kAsleep);
      return false;
    default:
      break;
  }
  const ScalarOpInfo& info = kScalarOps[op.code];
  if ((info.match & kOpcodeMask) == kTpuOpcode) {
    const bool goes_on = ExecuteTpu(op, now);
    if (fast_) fast_->OnTpuInstructionDone();
    return goes_on;
  }
  if (info.form == ScalarForm::kCsr || info.form == ScalarForm::kCsrImmediate) {
    return ExecuteCsr(op, now);
  }
  if (IsFloatingPoint(info.form)) RequireFloats();
  const DataAccess access = hart_.AccessOf(op);
  if (access.bytes > 0) return ExecuteAccess(op, access, now);
  if (hart_.Compute(op)) return true;
  if (IsFloatingPoint(info.form)) {
    throw ScalarException::Illegal("illegal instruction: its rounding mode is reserved");
  }
  MoveStackPastLimit(op);
  return true;
}

void ScalarCore::MoveStackPastLimit(const Op& op) {
  const uint64_t before = hart_.registers.pc - kInstructionBytes;
  std::optional<ScalarInstruction> previous;
  if (hart_.memory.Holds(before, kInstructionBytes)) {
    previous = DecodeScalarInstruction(hart_.memory.At<uint32_t>(before));
  }
  // The second half of `la sp` moves no stack: it names another.
  if (!previous || previous->rd != kStackPointer ||
      kScalarOps[previous->code].form != ScalarForm::kUpper) {
    throw BoundsViolation(fmt::format(
        "stack overflow: the stack reaches the data, which ends at {:#x}, from sp = {:#x}",
        hart_.stack_limit, hart_.registers.x[kStackPointer]));
  }
  const uint64_t limit = std::exchange(hart_.stack_limit, 0);
  hart_.Compute(op);
  hart_.stack_limit = limit;
}

void ScalarCore::RequireFloats() const {
  if (hart_.registers.float_status != FloatStatus::kOff) return;
  throw ScalarException::Illegal("illegal instruction: mstatus.FS has floating point off");
}

bool ScalarCore::ExecuteAccess(const Op& op, const DataAccess& access, Cycle now) {
  if (IsAtomic(kScalarOps[op.code].form) && access.address % access.bytes != 0) {
    throw ScalarException(
        access.is_write ? ExceptionCause::kStoreMisaligned : ExceptionCause::kLoadMisaligned,
        access.address,
        fmt::format("atomic access of {} bytes at {:#x} is misaligned", access.bytes,
                    access.address));
  }
  if (Clint::Spans(access.address) && !hart_.memory.Holds(access.address, access.bytes)) {
    AccessClint(op, access);
    return true;
  }
  if (!MayAccess(access, access.is_write ? "store" : "load", now)) return false;
  if (fast_) fast_->OnAccess(op, access);
  const std::optional<uint64_t> tohost = hart_.memory.image().tohost();
  if (access.is_write && tohost && access.Overlaps(*tohost, sizeof(uint64_t))) {
    return StoreToHost(op, access, now);
  }
  hart_.TransferInMemory(op, access);
  return true;
}

void ScalarCore::AccessClint(const Op& op, const DataAccess& access) {
  if (fast_) fast_->OnInterruptsUsed();
  const Cycle cycle = hart_.cycle;
  const std::optional<uint64_t> found = clint_.Read(access.address, access.bytes, cycle);
  if (!found) {
    throw ScalarException(
        access.is_write ? ExceptionCause::kStoreAccess : ExceptionCause::kLoadAccess,
        access.address,
        fmt::format(
            "this core's CLINT has no register of {} bytes at {:#x}; it serves no other core",
            access.bytes, access.address));
  }
  if (const std::optional<uint64_t> stored = hart_.Transfer(op, *found)) {
    clint_.Write(access.address, access.bytes, *stored, cycle);
  }
}

bool ScalarCore::StopsForDebugger(const Op& op) {
  DebugControl& debug = *setup_.debug;
  const bool held = debug.held.count(place().peer()) != 0;
  if (!held && stopped_at_ == hart_.instructions) return false;
  DebugStop stop{place().peer()};
  constexpr uint8_t kEbreak = ScalarCode("ebreak");
  const DataAccess access = hart_.AccessOf(op);
  const auto hit = std::find_if(debug.watchpoints.begin(), debug.watchpoints.end(),
                                [&](const Watchpoint& watch) {
                                  return (access.is_write ? watch.on_write : watch.on_read) &&
                                         access.Overlaps(watch.address, watch.bytes);
                                });
  if (held) {
    stop.reason = DebugStop::Reason::kHeld;
  } else if (debug.breakpoints.count(hart_.registers.pc) != 0) {
    stop.reason = DebugStop::Reason::kBreakpoint;
  } else if (op.code == kEbreak && !IsSemihostingCall(op)) {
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
