#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "platform/analysis/report/run_record.h"
#include "platform/run/host.h"
#include "platform/run/loaded_program.h"
#include "platform/run/scenario/result_check.h"

namespace tpuvp {

class Checkpoint;

class SteeringPlan;

// The host's side of a run's tensors: arguments go in; results and dumps come out and are checked.
class TensorExchange {
 public:
  // `host` may be null. Throws InputError for all that can be found wrong before the run.
  TensorExchange(const Scenario& scenario, const std::vector<std::string>& input_options,
                 const LoadedProgram& program, const Host* host);

  // Throws InputError.
  void LoadArguments(ChipMemories& memories);
  // Those that the host or a reference still needs.
  const NamedTensors& arguments() const { return arguments_; }

  // What SaveOutputs writes if the program finishes.
  std::vector<std::string> Files() const;
  // A program that did not finish has only dumps.
  void SaveOutputs(ChipMemories& memories, const std::filesystem::path& folder, bool finished);

  // All but those that the host serves during the run.
  std::vector<TensorDeclaration> UnservedTensors() const;

  const std::vector<TensorRecord>& records() const { return records_; }
  const std::vector<Verdict>& verdicts() const { return verdicts_; }

 private:
  void CheckHostMemory() const;
  bool Steers(const TensorDeclaration& argument, const SteeringPlan& steering) const;
  bool IsServed(const TensorDeclaration& tensor) const { return host_ && host_->Serves(tensor); }
  void Judge(const TensorDeclaration& declared, const Tensor& result, ChipMemories& memories);

  const Scenario& scenario_;
  const LoadedProgram& program_;
  const Host* host_;
  std::vector<TensorDeclaration> tensors_;
  std::vector<std::optional<TensorSource>> sources_;  // By tensor.
  std::shared_ptr<const Checkpoint> checkpoint_;      // May be null.
  NamedTensors arguments_;
  std::vector<ResultCheck> checks_;
  std::vector<TensorRecord> records_;  // By tensor.
  std::vector<Verdict> verdicts_;
};

}  // namespace tpuvp
