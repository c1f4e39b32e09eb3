#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "support/output_file.h"
#include "traces/probe_sink.h"

namespace tpuvp {

// Keeps changes compressed in a scratch file, and gives them back in the order of their cycles: an
// external merge sort. Throws std::system_error if the file cannot be written.
class ChangeSpool {
 public:
  using Change = ProbeSink::Change;

  // Touches no file until there is something to keep.
  explicit ChangeSpool(std::filesystem::path path) : path_(std::move(path)) {}

  // The changes are in the order of their cycles, which may be earlier than those already kept.
  void Add(const std::vector<const Change*>& changes);
  // Those of one cycle come in the order in which they were added. `signals` is by code.
  void Replay(const std::vector<WaveSignal*>& signals,
              const std::function<void(const Change&)>& visit);

 private:
  // What one call of Add wrote: a series of blocks.
  struct Run {
    uint64_t first_cycle;
    uint64_t offset;
    uint64_t end_offset;
  };
  class Reader;

  void WriteBlock(const std::string& bytes);

  std::filesystem::path path_;
  std::optional<OutputFile> file_;
  uint64_t file_bytes_ = 0;
  std::vector<Run> runs_;
};

}  // namespace tpuvp
