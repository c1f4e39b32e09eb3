#pragma once

#include <functional>
#include <vector>

#include "platform/analysis/report/run_record.h"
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
  using Rings = std::vector<const TensorDeclaration*>;

  const TensorDeclaration& FindRing(bool is_argument, const std::string& name) const;
  // The request after the last is the order to exit.
  void Send(Cycle slot_free, System& system, ChipMemories& memories, const NamedTensors& arguments);
  void Receive(int64_t request, Cycle signal, System& system, ChipMemories& memories);
  // Has every chip's link carry these rings' slots for the request.
  void Transfer(HostTransfer transfer, const Rings& rings, int64_t request, System& system) const;
  void TakeAnswers(const HostSignal& signal, System& system, ChipMemories& memories);
  // Returns whether those of the oldest request are now all there.
  bool TakeResults(const HostSignal& signal);
  TensorDeclaration SlotOf(const TensorDeclaration& ring, int64_t request) const;

  const HostPlan& plan_;
  const LoadedProgram& program_;
  const Clock clock_{program_.chip.core.clock_mhz};
  bool timing_only_;
  const TensorDeclaration& mailbox_;
  int64_t slots_;
  Rings sends_;
  Rings receives_;
  NamedTensors received_;
  std::vector<RequestRecord> sent_;
  int64_t answered_ = 0;
  // How many requests each core has answered, and each chip has sent back the results of.
  std::vector<int64_t> answers_by_core_;
  std::vector<int64_t> results_by_chip_;
  // By chip: the cycle of each doorbell so far.
  std::vector<std::vector<Cycle>> doorbells_;
  // By slot: how many cores have answered its request, and how many chips' results have come.
  std::vector<size_t> answers_by_slot_;
  std::vector<size_t> results_by_slot_;
};

}  // namespace tpuvp
