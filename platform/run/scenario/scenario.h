#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "models/arch/chip/chip_loader.h"
#include "models/arch/program/defines.h"
#include "platform/analysis/report/verdict.h"
#include "platform/run/scenario/fault_spec.h"
#include "platform/run/scenario/tensor_source.h"

namespace tpuvp {

// A value, and where a message about it should point.
struct PlacedText {
  std::string text;
  std::string place;
};

struct ExpectedResult {
  std::string name;
  std::string place;
  std::optional<TensorSource> values;
  std::string reference;  // If there are no values.
  double rtol = 0;
  double atol = 0;
};

struct Expectations {
  std::vector<ExpectedResult> results;
  std::vector<ReportBound> report;
  std::optional<PlacedText> output;
  std::optional<PlacedText> failure;
};

// A queue of requests that the host serves to a program that stays resident.
struct HostPlan {
  std::string place;
  int64_t requests = 0;
  int64_t doorbell = 0;  // A semaphore.
  std::string mailbox;
  std::vector<std::string> sends;
  std::vector<std::string> receives;
  double interval_ns = 0;
};

// What some cores run in place of the scenario's program.
struct FirmwareSpec {
  std::string place;
  std::vector<std::string> sources;
  Defines defines;  // Beyond the scenario's.
  // Empty for all.
  std::vector<int64_t> chips;
  std::vector<int64_t> cores;
};

// Everything that decides what a run computes (docs/reference/scenarios.md). A bare program is a
// scenario with only its program.
struct Scenario {
  std::string description;
  std::string program;
  std::vector<std::string> more_sources;  // To link with it.
  std::vector<FirmwareSpec> firmware;
  Defines defines;
  // For a model: which intermediate tensors to save.
  std::vector<std::string> dump_patterns;
  PlacedText chip = {std::string(kDefaultChip), "--chip"};
  std::vector<Setting> settings;
  std::optional<PlacedText> topology;
  bool timing_only = false;
  std::optional<uint64_t> max_cycles;
  std::map<std::string, TensorSource> inputs;
  // For a transformer: the folder of its checkpoint, or empty.
  std::string weights;
  std::optional<HostPlan> host;
  std::vector<FaultSpec> faults;
  Expectations expect;
};

// Paths in the result are relative to the working folder. Throws InputError.
Scenario ReadScenario(const std::string& path);

}  // namespace tpuvp
