#pragma once

#include <boost/json/fwd.hpp>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "models/arch/chip/chip_config.h"
#include "platform/analysis/profile/profile_options.h"

namespace tpuvp {

class Observer;
struct Manifest;
struct ProgramImage;
struct RunRecord;

// Makes those of the critical path, the timeline and the HTML report that are asked for. With
// none, it watches nothing. Call its methods in this order.
class Profiler {
 public:
  // Throws InputError if there is no such chip as the options name.
  Profiler(const ProfileOptions& options, const ChipConfig& chip, int chip_count,
           const Manifest& manifest);
  ~Profiler();

  void Attach(std::vector<Observer*>& observers);
  // Keeps the program.
  void Begin(const std::filesystem::path& out, const ProgramImage& program);
  // Completes the timeline, and adds to the report.
  void Finish(const RunRecord& run, boost::json::object& report);
  void WritePage(const RunRecord& run, const boost::json::object& report) const;

  // For the summary: lines on the critical path.
  std::string SummaryText(const boost::json::object& report) const;
  // The names of all that it writes.
  std::vector<std::string> Files() const;

 private:
  struct Parts;
  const ProfileOptions& options_;
  const ChipConfig& chip_;
  std::filesystem::path out_;
  std::unique_ptr<Parts> parts_;
};

}  // namespace tpuvp
