#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "models/arch/chip/chip_config.h"
#include "models/arch/program/program_image.h"
#include "models/kernel/cycle.h"
#include "models/kernel/observer.h"
#include "support/output_file.h"

namespace tpuvp {

// Writes a line for each queue entry, and perhaps each instruction, in an order that depends only
// on the simulated program (docs/guide/debug_firmware.md). It keeps only what is unfinished or
// ahead of the kernel.
class CommandLog : public Observer {
 public:
  CommandLog(const ProgramImage& program, const ChipConfig& chip, bool with_instructions);

  // Before the system runs. No later call may be for a cycle before what `now` returns.
  void Open(const std::filesystem::path& path, std::function<Cycle()> now);
  // Adds the entries that never ended, and completes the file. Throws if it cannot be written.
  void Finish(Cycle end);

  void OnIssue(const Entry& entry) override;
  void OnStart(const Entry& entry, Cycle cycle) override;
  void OnEnd(const Entry& entry, Cycle cycle) override;
  bool WantsInstructions() const override { return with_instructions_; }
  void OnInstruction(Peer core, uint64_t pc, uint32_t word, Cycle cycle) override;

 private:
  struct Record {
    QueueId queue;
    uint64_t pc;
    std::string text;
    Cycle issue;
    Cycle start = kNever;
    Cycle end = kNever;
  };
  // The end, the core and the entry's number, which is 0 for an instruction.
  using Key = std::tuple<Cycle, Peer, uint64_t>;

  void Add(const Key& key, Record record);
  void WriteBefore(Cycle cycle);
  void Write(Peer core, uint64_t sequence, const Record& record);

  std::optional<OutputFile> file_;
  const ProgramImage& program_;
  std::function<Cycle()> now_;
  int64_t cores_per_chip_;
  bool with_instructions_;
  std::map<std::pair<Peer, uint64_t>, Record> open_;
  std::multimap<Key, Record> ended_;
};

}  // namespace tpuvp
