#include "models/scalar/fast/fast_core.h"

#include <algorithm>

#include "models/arch/isa/csrs.h"
#include "models/scalar/fast/digest.h"
#include "models/scalar/scalar_core.h"

namespace tpuvp {
namespace {

// A trial outlasts several fillings of a queue.
constexpr uint64_t kTrialQueueDepths = 8;

}  // namespace

FastCore::FastCore(ScalarCore& core, Shortcuts& shortcuts)
    : core_(core),
      hart_(core.hart_),
      shortcuts_(shortcuts),
      last_waits_(core.chip_.core.semaphores + 1) {
  if (core.run().fold.axes() != 0) twins_.emplace(hart_, core.place(), core.chip_, shortcuts);
  const std::vector<Peer>& leaders = shortcuts.leaders;
  if (std::count(leaders.begin(), leaders.end(), core.place().peer()) != 0) {
    rhythm_.emplace(kTrialQueueDepths * std::max(core.run().queue_depth, 32));
  }
}

void FastCore::GiveUp(AxisSet axes, bool stops_skipping, const char* cause) const {
  shortcuts_.GiveUp({axes, stops_skipping, cause, core_.place().peer(), hart_.registers.pc});
}

bool FastCore::Intercept(const Op& op) {
  if (op.code >= kIllegalCode) return false;
  const ScalarOpInfo& info = kScalarOps[op.code];
  if ((info.match & kOpcodeMask) == kTpuOpcode) Note(op);
  if (info.form == ScalarForm::kCsr || info.form == ScalarForm::kCsrImmediate) CheckCsr(op);
  return twins_ && twins_->Execute(op);
}

void FastCore::CheckCsr(const Op& op) const {
  constexpr uint32_t kTime = CsrNumber("time");
  constexpr uint32_t kHandler = CsrNumber("mtvec");
  constexpr uint32_t kEnabled = CsrNumber("mie");
  const auto number = static_cast<uint32_t>(op.immediate);
  if (IsConstantCsr(number)) return;
  if (number == kTime || PerformanceCounters::ConcernsUnits(number)) OnClockRead();
  if ((number == kHandler || number == kEnabled) && op.rs1 != 0) OnInterruptsUsed();
}

void FastCore::OnInterruptsUsed() const {
  GiveUp(core_.run().fold.axes(), /*stops_skipping=*/true, "the firmware uses traps or the CLINT");
}

void FastCore::OnClockRead() const {
  if (!shortcuts_.skips_periods) return;
  GiveUp(0, /*stops_skipping=*/true, "the firmware reads the time or the units' counters");
}

void FastCore::OnHostAccess(const DataAccess& access) {
  if (twins_) twins_->RequireSameBytes(access.address, access.bytes, "what they tell the host");
}

bool FastCore::Note(const Op& op) {
  if (has_begun()) return true;
  state_.noted_instructions = hart_.instructions;
  state_.widened.clear();
  if (!is_rehearsing_) noted_sequence_ = core_.sequence_;
  const ScalarOpInfo& info = kScalarOps[op.code];
  const EntryKind kind = EntryKindOf(info.match);
  const auto& x = hart_.registers.x;
  if (twins_) twins_->CheckOperands(op);

  Digest digest;
  digest.Add(hart_.registers.pc << 8 | op.code).Add(core_.region_).Add(x[op.rs1]);
  bool can_be_rehearsed = kind < EntryKind::kRead;
  if (kind == EntryKind::kWait || kind == EntryKind::kSignal || kind >= EntryKind::kRead) {
    digest.Add(x[op.rs2]).Add(x[op.rs3()]);
    const auto semaphore = static_cast<SemaphoreId>(x[op.rs2]);
    if (kind != EntryKind::kSignal && semaphore < last_waits_.size()) {
      last_waits_[semaphore] = state_.stream.count + 1;
    }
  } else {
    if (!image_.Load(kind, x[op.rs2], hart_.memory)) return false;
    if (twins_ && twins_->Widen(image_)) {
      state_.widened.assign(image_.data(), image_.data() + image_.bytes());
    }
    if (kind == kDmaCommand.kind) can_be_rehearsed = CheckScalarCopy();
    if (shortcuts_.skips_periods) digest.Add(image_.TakeSignature(core_.chip_));
  }
  if (rhythm_ && !is_rehearsing_) Propose(digest.value());
  state_.stream.Add(digest.Add(hart_.cycle - state_.resumed_cycle).value());
  return can_be_rehearsed;
}

// A copy to scalar memory can steer, unless the program says that it brings only indices.
bool FastCore::CheckScalarCopy() {
  const auto is_scalar = [](uint64_t address) { return SpaceOf(address) == MemorySpace::kScalar; };
  const auto copy = image_.Read<DmaDescriptor>();
  const bool is_padded =
      (copy.pad_before[0] | copy.pad_before[1] | copy.pad_before[2] | copy.pad_before[3]) != 0;
  if (!is_padded && !is_scalar(copy.source) && !is_scalar(copy.destination)) return true;
  const std::vector<AddressField>& ends = image_.FindAddresses();
  for (const AddressField& field : ends) {
    if (!twins_) break;
    twins_->RequireSameBytes(image_.Get(field.offset, field.bytes) + field.first,
                             field.end - field.first, "scalar memory that a copy uses");
  }
  const AddressField& written = ends.back();
  if (written.first == written.end || !is_scalar(copy.destination) ||
      core_.run().steering.BringsOnlyIndices(core_.region_)) {
    return true;
  }
  if (is_rehearsing_) return false;
  if (shortcuts_.values_differ_along != 0 || shortcuts_.has_skipped) {
    GiveUp(shortcuts_.values_differ_along, shortcuts_.has_skipped,
           "tensor data steers the scalar core");
  }
  return false;
}

void FastCore::Propose(uint64_t signature) {
  const Rhythm::Advice advice = rhythm_->Meet(signature, core_.sequence_ + skipped_entries_);
  const auto tell = [&](Milestone::Kind kind, std::optional<int> scale) {
    if (!scale) return;
    shortcuts_.on_milestone({hart_.cycle + shortcuts_.notice_cycles, kind, core_.place().peer(),
                             signature, *scale, hart_.registers.pc, core_.region_});
  };
  tell(Milestone::Kind::kEnd, advice.ends);
  tell(Milestone::Kind::kAbandon, advice.abandons);
  tell(Milestone::Kind::kBegin, advice.begins);
}

CorePosition FastCore::position() const {
  using CoreState = ScalarCore::State;
  const CoreState state = core_.state_;
  CorePosition position{hart_.instructions + skipped_.instructions,
                        core_.sequence_ + skipped_entries_, state_.stream, hart_.registers.pc};
  if (has_begun()) position.issued_part = core_.sequence_ - noted_sequence_;
  position.is_waiting = state == CoreState::kWaiting;
  position.is_held = position.is_waiting || state == CoreState::kOff ||
                     state == CoreState::kQueueFull || state == CoreState::kDraining;
  return position;
}

bool FastCore::HasWaitedOn(SemaphoreId semaphore, const CorePosition& since) const {
  return last_waits_[semaphore] > since.stream.count;
}

}  // namespace tpuvp
