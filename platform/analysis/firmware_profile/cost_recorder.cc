#include "platform/analysis/firmware_profile/cost_recorder.h"

#include <algorithm>
#include <utility>

#include "models/arch/isa/scalar_isa.h"

namespace tpuvp {
namespace {

// Code that never returns, such as a scheduler's, would pile up frames for ever.
constexpr size_t kMaxFrames = 4096;
// Neither is an instruction's address.
constexpr uint64_t kReturnsByMret = 1;
constexpr uint64_t kReturnsWithCaller = 3;

// ra and t0, by RISC-V's convention.
bool IsLinkRegister(int number) { return number == 1 || number == 5; }

}  // namespace

CostRecorder::CostRecorder(const ProgramImage& program, int core_count) {
  for (int core = 1; core <= core_count; ++core) {
    const ProgramImage& own = program.On(core);
    size_t index = 0;
    while (index < costs_.size() && costs_[index].program != &own) ++index;
    if (index == costs_.size()) {
      costs_.push_back({&own});
      maps_.emplace_back(own);
    }
    cores_.push_back({&costs_[index], &maps_[index]});
  }
}

CostRecorder::Transfer CostRecorder::TransferOf(uint32_t word) {
  constexpr uint8_t kJal = ScalarCode("jal");
  constexpr uint8_t kJalr = ScalarCode("jalr");
  constexpr uint8_t kMret = ScalarCode("mret");
  const std::optional<ScalarInstruction> in = DecodeScalarInstruction(word);
  if (in && in->code == kMret) return Transfer::kTrapReturn;
  if (!in || (in->code != kJal && in->code != kJalr)) return Transfer::kNone;
  if (IsLinkRegister(in->rd)) return Transfer::kCall;
  return in->code == kJalr && IsLinkRegister(in->rs1) ? Transfer::kReturn : Transfer::kJump;
}

void CostRecorder::Charge(Core& core, Cycle until) {
  if (core.last != nullptr && until > core.charged_until) {
    core.last->busy_cycles += until - core.charged_until;
    core.total.busy_cycles += until - core.charged_until;
  }
  core.charged_until = std::max(core.charged_until, until);
}

void CostRecorder::OnInstruction(Peer id, uint64_t pc, uint32_t word, Cycle cycle) {
  Core& core = cores_[id - 1];
  Charge(core, cycle);
  if (core.transfer != Transfer::kNone) FollowTransfer(core, pc);
  core.last = &core.costs->by_pc[pc];
  core.before_next.instructions = 1;
  *core.last += core.before_next;
  core.total += std::exchange(core.before_next, {});
  core.pc = pc;
  core.next_pc = pc + InstructionBytes(word);
  core.transfer = TransferOf(word);
  core.stall_is_of_last = core.stalled_since.has_value();
}

void CostRecorder::OnTrap(Peer id, uint64_t pc, uint64_t /*cause*/, Cycle cycle) {
  Core& core = cores_[id - 1];
  Charge(core, cycle);
  if (core.transfer != Transfer::kNone) FollowTransfer(core, pc);
  core.pc = pc;
  core.transfer = Transfer::kTrap;
}

void CostRecorder::OnCoreStalled(Peer id, Cycle cycle) {
  Core& core = cores_[id - 1];
  core.stalled_since = cycle;
  core.stall_is_of_last = false;
}

void CostRecorder::OnCoreResumed(Peer id, StallReason reason, Cycle cycle) {
  Core& core = cores_[id - 1];
  const std::optional<Cycle> since = std::exchange(core.stalled_since, std::nullopt);
  if (!since) return;  // Its launch.
  Charge(core, *since);
  Cost stall;
  stall.stall_cycles[static_cast<size_t>(reason)] = cycle - std::min(cycle, core.charged_until);
  core.charged_until = std::max(core.charged_until, cycle);
  if (core.stall_is_of_last) {
    *core.last += stall;
    core.total += stall;
  } else {
    core.before_next += stall;
  }
}

void CostRecorder::FollowTransfer(Core& core, uint64_t target) {
  std::vector<Frame>& frames = core.frames;
  const Transfer transfer = core.transfer;
  if (transfer == Transfer::kReturn || transfer == Transfer::kTrapReturn) {
    const uint64_t wanted = transfer == Transfer::kReturn ? target : kReturnsByMret;
    const auto frame = std::find_if(frames.rbegin(), frames.rend(),
                                    [=](const Frame& open) { return open.return_pc == wanted; });
    if (frame != frames.rend()) Unwind(core, frames.rend() - frame - 1);
    return;
  }
  uint64_t return_pc = transfer == Transfer::kTrap ? kReturnsByMret : core.next_pc;
  if (transfer == Transfer::kJump) {
    // A jump to the start of another function is a tail call.
    const Symbol* callee = core.code->FunctionAt(target);
    if (callee == nullptr || callee->address != target || core.pc - target < callee->size_bytes ||
        callee->size_bytes == 0) {
      return;
    }
    return_pc = kReturnsWithCaller;
  }
  CallCost& call = core.costs->calls[{core.pc, target}];
  ++call.calls;
  if (frames.size() < kMaxFrames) frames.push_back({&call, return_pc, core.total});
}

void CostRecorder::Unwind(Core& core, size_t depth) {
  for (; core.frames.size() > depth; core.frames.pop_back()) {
    core.frames.back().call->inclusive += core.total - core.frames.back().total_at_entry;
  }
}

const std::deque<CodeCosts>& CostRecorder::Finish(Cycle end) {
  for (Peer id = 1; id <= cores_.size(); ++id) {
    Core& core = cores_[id - 1];
    if (core.last == nullptr) continue;
    core.stall_is_of_last = true;
    OnCoreResumed(id, StallReason::kUnfinished, end);
    Unwind(core, 0);
  }
  return costs_;
}

}  // namespace tpuvp
