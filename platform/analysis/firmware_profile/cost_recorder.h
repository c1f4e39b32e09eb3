#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "models/arch/program/code_map.h"
#include "models/kernel/observer.h"
#include "platform/analysis/firmware_profile/code_costs.h"

namespace tpuvp {

// Charges every cycle of every scalar core to an instruction, and follows its calls.
class CostRecorder final : public Observer {
 public:
  // The program must outlive this.
  CostRecorder(const ProgramImage& program, int core_count);

  // Closes the calls and stalls that are still open at the end of the run.
  const std::deque<CodeCosts>& Finish(Cycle end);

  bool WantsInstructions() const override { return true; }
  void OnInstruction(Peer core, uint64_t pc, uint32_t word, Cycle cycle) override;
  void OnTrap(Peer core, uint64_t pc, uint64_t cause, Cycle cycle) override;
  void OnCoreStalled(Peer core, Cycle cycle) override;
  void OnCoreResumed(Peer core, StallReason reason, Cycle cycle) override;

 private:
  // How control leaves an instruction.
  enum class Transfer : uint8_t { kNone, kJump, kCall, kReturn, kTrap, kTrapReturn };

  struct Frame {
    CallCost* call;
    uint64_t return_pc;
    Cost total_at_entry;
  };

  struct Core {
    CodeCosts* costs;
    const CodeMap* code;
    // The last instruction, which is charged up to `charged_until`.
    Cost* last = nullptr;
    uint64_t pc = 0;
    uint64_t next_pc = 0;
    Transfer transfer = Transfer::kNone;
    Cycle charged_until = 0;
    // A full queue stalls the core before an instruction executes, and a wait after.
    std::optional<Cycle> stalled_since;
    bool stall_is_of_last = false;
    Cost before_next;
    Cost total;
    std::vector<Frame> frames;
  };

  static Transfer TransferOf(uint32_t word);
  static void Charge(Core& core, Cycle until);
  static void FollowTransfer(Core& core, uint64_t target);
  static void Unwind(Core& core, size_t depth);

  std::deque<CodeCosts> costs_;
  std::deque<CodeMap> maps_;
  std::vector<Core> cores_;
};

}  // namespace tpuvp
