#pragma once

#include <map>
#include <string>
#include <vector>

namespace tpuvp {

// All regions of one name and kind.
struct OperationSummary {
  int count = 0;
  double time_us = 0;  // Their own time, so that a run's operations add up.
  double macs = 0;
  double hbm_bytes = 0;
  double sent_bytes = 0;
  // Of the longest.
  std::string label;
  std::string bound;
  std::string detail;
  double longest_us = -1;
};

// What a diff compares of a report.json. Text has no control characters.
struct RunSummary {
  std::string heading;
  std::map<std::string, std::string> settings;  // Chip keys and the topology.
  double time_us = 0;
  std::vector<std::pair<std::string, double>> totals;
  std::map<std::pair<std::string, std::string>, OperationSummary> operations;
};

// `path` is a report or the folder that holds it. Throws InputError.
RunSummary ReadRunSummary(const std::string& path);

}  // namespace tpuvp
