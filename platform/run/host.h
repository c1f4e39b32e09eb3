#pragma once

#include <functional>
#include <vector>

#include "platform/analysis/report/run_record.h"
#include "platform/run/host_link.h"
#include "platform/run/loaded_program.h"
#include "platform/run/scenario/reference.h"
#include "platform/system/system.h"

namespace tpuvp {

// Serves a queue of requests to a resident program, through a ring of slots in the chips' memory
// (docs/reference/scenarios.md). The tensors that it sends and receives have a slot for each index
// of their first axis; on the host's side they have a request for each.
class Host {
 public:
  // Throws InputError if the plan does not suit the program.
  Host(const HostPlan& plan, const LoadedProgram& program, bool timing_only);

  // Whether the host moves this tensor, which is then neither loaded before the run nor read after.
  bool Serves(const TensorDeclaration& tensor) const;
  bool IsMailbox(const TensorDeclaration& tensor) const;
  // The manifest's tensors, with a request for each index where they have a slot.
  std::vector<TensorDeclaration> WholeTensors() const;

  // Runs until the program ends or `limits` pause it. `run` is System::Run, or a debugger's.
  RunState Serve(System& system, const std::function<RunState(const RunLimits&)>& run,
                 ChipMemories& memories, const NamedTensors& arguments, RunLimits limits);

  // Those that have been answered.
  std::vector<RequestRecord> requests() const;
  double ShareAnswered() const { return 1.0 * answered_ / plan_.requests; }
  const Tensor& Received(const std::string& name) const { return received_.at(name); }

 private:
  const TensorDeclaration& FindRing(bool is_argument, const std::string& name) const;
  // The request after the last is the order to exit.
  void Send(Cycle slot_free, System& system, ChipMemories& memories, const NamedTensors& arguments);
  void Receive(Cycle signal, ChipMemories& memories);
  TensorDeclaration SlotOf(const TensorDeclaration& ring, int64_t request) const;

  const HostPlan& plan_;
  const LoadedProgram& program_;
  const Clock clock_{program_.chip.core.clock_mhz};
  bool timing_only_;
  const TensorDeclaration& mailbox_;
  int64_t slots_;
  std::vector<const TensorDeclaration*> sends_;
  std::vector<const TensorDeclaration*> receives_;
  NamedTensors received_;
  std::vector<RequestRecord> sent_;
  int64_t answered_ = 0;
  HostChannel to_chips_{program_.chip, program_.mesh};
  HostChannel from_chips_{program_.chip, program_.mesh};
};

}  // namespace tpuvp
