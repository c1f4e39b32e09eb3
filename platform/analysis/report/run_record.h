#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/arch/chip/chip_config.h"
#include "models/arch/chip/topology.h"
#include "models/arch/program/manifest.h"
#include "platform/analysis/report/verdict.h"
#include "platform/system/outcome.h"

namespace tpuvp {

struct TensorRecord {
  TensorDeclaration declared;
  // Where an argument's values came from, or the file that a result or dump went to.
  std::string place;
};

// The life of one request that the host served.
struct RequestRecord {
  Cycle arrival = 0;   // At the host.
  Cycle doorbell = 0;  // On the chips.
  Cycle signal = 0;    // The last core said that it was done.
  Cycle answer = 0;    // The host knew.
};

// What crossed one chip's host link in one direction, before the launch or after the exit.
struct TransferRecord {
  int64_t bytes = 0;
  Cycle cycles = 0;
};

// All that a report is made from.
struct RunRecord {
  std::string program;
  std::string description;
  ChipConfig chip;
  Topology topology;
  bool timing_only = false;
  bool interrupted = false;
  Outcome outcome;
  std::vector<RegionDeclaration> regions;
  std::vector<TensorRecord> tensors;
  std::vector<RequestRecord> requests;
  std::vector<std::string> notices;
  // Whether this run compiled its program, and so by the chip's schedule.
  bool compiled = false;
  TransferRecord argument_transfer;
  TransferRecord result_transfer;
  // What one chip's memories hold at their fullest, as far as the program declares it.
  std::vector<MemoryHolder> memory;
  // What the user or the scenario changed, each as "name=value".
  std::vector<std::string> overrides;
  std::vector<std::string> defines;

  double Microseconds(double cycles) const { return cycles / chip.core.clock_mhz; }
};

}  // namespace tpuvp
