#pragma once

#include <boost/json/fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "platform/analysis/profile/profiler.h"
#include "platform/analysis/report/run_record.h"
#include "platform/analysis/waves/waves.h"
#include "platform/run/recording/debugging.h"
#include "platform/run/recording/recording_options.h"

namespace tpuvp {

// One job's debugger, logs, waveform and profiles, and the files that they and its report leave.
// `tpuvp run` and an embedded chip both use it. Call its methods in this order.
class Recording {
 public:
  // All must outlive this. Throws InputError if the options do not suit the program.
  Recording(const LoadedProgram& program, const RecordingOptions& options, OutputFolder& folder);

  // `system` is to be built with these options.
  void Attach(SystemOptions& options, std::optional<System>& system);
  // Claims its own files, and those that the caller will write to the folder's drafts.
  void Claim(std::vector<std::string> other_files);
  void Begin(System& system);
  // As System::Run.
  RunState Run(const RunLimits& limits) { return debugging_.Run(*system_, limits); }
  bool killed_by_debugger() const { return debugging_.killed(); }

  // Ends the waveform and the logs. The record lacks what only the caller knows, such as tensors.
  RunRecord End(const std::string& title, bool interrupted);
  void AddProfile(const RunRecord& record, boost::json::object& report);
  // Writes the report, and moves all files into the folder.
  void Publish(const RunRecord& record, const boost::json::object& report);
  std::string Summary(const boost::json::object& report) const;

 private:
  std::vector<std::string> SummarisedFiles() const;
  std::vector<std::string> LayerFiles() const;

  const LoadedProgram& program_;
  const RecordingOptions& options_;
  OutputFolder& folder_;
  Debugging debugging_;
  Profiler profiler_;
  std::optional<Waves> waves_;
  System* system_ = nullptr;
  bool timing_only_ = false;
  std::vector<std::string> files_;
};

}  // namespace tpuvp
