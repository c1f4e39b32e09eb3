#include "platform/analysis/debug/command_log.h"

#include <fmt/format.h>

#include <algorithm>

#include "models/arch/isa/commands/vector.h"
#include "models/arch/isa/descriptor_text.h"
#include "models/arch/isa/instruction_text.h"

namespace tpuvp {
namespace {

constexpr std::string_view kVersionLine = "# tpuvp command log 1\n";
constexpr std::string_view kColumns = "{:>10} {:>10} {:>10} {:>6} {:>7} {:<6} {} {}\n";

std::string VectorText(const Command& command) {
  const auto head = command.Read<VectorDescriptor>();
  std::string text = FieldsText(command);
  size_t at = sizeof head;
  for (int i = 0; i < head.operand_count; ++i, at += sizeof(VectorOperand)) {
    text += "; operand " + DescriptorText(command.Read<VectorOperand>(at));
  }
  for (int i = 0; i < head.parameter_count; ++i, at += sizeof(uint32_t)) {
    text += fmt::format("; parameter {:#x}", command.Read<uint32_t>(at));
  }
  return text;
}

// Unlike Describe, with every field.
std::string TextOf(const Entry& entry) {
  if (!entry.is_command()) return Describe(entry);
  const Command& command = entry.command();
  return command.Is(kVectorCommand) ? VectorText(command) : FieldsText(command);
}

std::string CycleText(Cycle cycle) { return cycle == kNever ? "-" : fmt::to_string(cycle); }

}  // namespace

CommandLog::CommandLog(const ProgramImage& program, const ChipConfig& chip, bool with_instructions)
    : program_(program), cores_per_chip_(chip.core.count), with_instructions_(with_instructions) {}

void CommandLog::Open(const std::filesystem::path& path, std::function<Cycle()> now) {
  now_ = std::move(now);
  file_.emplace(path);
  file_->Write(kVersionLine);
  file_->Write(fmt::format(kColumns, "#    issue", "start", "end", "core", "entry", "queue",
                           "source", "operands"));
}

void CommandLog::OnIssue(const Entry& entry) {
  open_[{entry.id.core, entry.id.sequence}] = {entry.id.queue, entry.pc, TextOf(entry),
                                               entry.issue_cycle};
}

void CommandLog::OnStart(const Entry& entry, Cycle cycle) {
  open_.at({entry.id.core, entry.id.sequence}).start = cycle;
}

void CommandLog::OnEnd(const Entry& entry, Cycle cycle) {
  Record record = std::move(open_.extract({entry.id.core, entry.id.sequence}).mapped());
  record.end = cycle;
  Add({cycle, entry.id.core, entry.id.sequence}, std::move(record));
}

void CommandLog::OnInstruction(Peer core, uint64_t pc, uint32_t word, Cycle cycle) {
  if (!with_instructions_) return;
  Add({cycle, core, 0},
      {kScalarQueue, pc, fmt::format("{:#x}: {}", pc, ScalarInstructionText(word, pc)), cycle});
}

void CommandLog::Add(const Key& key, Record record) {
  ended_.emplace(key, std::move(record));
  WriteBefore(now_());
}

void CommandLog::WriteBefore(Cycle cycle) {
  while (!ended_.empty() && std::get<0>(ended_.begin()->first) < cycle) {
    const auto node = ended_.extract(ended_.begin());
    Write(std::get<1>(node.key()), std::get<2>(node.key()), node.mapped());
  }
}

void CommandLog::Write(Peer core, uint64_t sequence, const Record& record) {
  std::string source = program_.On(core).SourceOf(record.pc);
  // One entry is one line of fields, whatever a file is called.
  std::replace_if(
      source.begin(), source.end(), [](unsigned char c) { return c <= ' '; }, '_');
  file_->Write(
      fmt::format(kColumns, record.issue, CycleText(record.start), CycleText(record.end),
                  fmt::format("{}.{}", (core - 1) / cores_per_chip_, (core - 1) % cores_per_chip_),
                  sequence == 0 ? "-" : fmt::to_string(sequence), QueueName(record.queue), source,
                  record.text));
}

// What lies after the end is how far a core had run ahead, which must not show.
void CommandLog::Finish(Cycle end) {
  WriteBefore(end + 1);
  for (const auto& [id, record] : open_) {
    if (record.issue <= end) Write(id.first, id.second, record);
  }
  file_->Commit();
}

}  // namespace tpuvp
