#pragma once

#include <boost/json/fwd.hpp>
#include <functional>
#include <string>
#include <vector>

#include "platform/run/exit_status.h"
#include "platform/run/recording/recording_options.h"
#include "platform/run/scenario/scenario.h"
#include "platform/system/system.h"
#include "support/output_folder.h"

namespace tpuvp {

struct RunRecord;

// How a scenario is run and watched.
struct RunOptions {
  std::string title;  // The file that the user named.
  std::vector<std::string> inputs;
  bool fast = false;
  bool quiet = false;
  bool tag_output = false;
  std::vector<std::string> notices;
  // The scenario overrides what it has a say in, and the run adds its console and waveform.
  SystemOptions system;
  RecordingOptions recording;
  // If set, adds advice to the report of a run that finished.
  std::function<void(const RunRecord&, boost::json::object&)> advise;
};

// Simulates the scenario, writes the output folder, and tells the user how it went. A process can
// do so once. Throws InputError, or std::system_error if
// writing fails.
ExitStatus RunScenario(const Scenario& scenario, const RunOptions& options, OutputFolder& folder);

}  // namespace tpuvp
