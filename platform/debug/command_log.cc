#include "platform/debug/command_log.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "models/arch/descriptors.h"
#include "models/arch/instruction_text.h"

namespace tpuvp {
namespace {

constexpr std::string_view kVersionLine = "# tpuvp command log 1\n";
constexpr std::string_view kColumns = "{:>10} {:>10} {:>10} {:>6} {:>7} {:<6} {} {}\n";

template <typename Value>
std::string ListOf(const Value* values, size_t count) {
  return fmt::format("[{}]", fmt::join(values, values + count, ","));
}

// The rest of these give the operands that Describe leaves out.
std::string LayoutOf(const MatmulDescriptor& d) {
  std::string text =
      fmt::format(" acc_pitch={} lhs_pitch={} rhs_pitch={}", d.acc_pitch, d.lhs_pitch, d.rhs_pitch);
  if (d.lhs_group_rows != 0) {
    text +=
        fmt::format(" lhs_group_rows={} lhs_group_pitch={}", d.lhs_group_rows, d.lhs_group_pitch);
  }
  return d.f32_passes > 1 ? text + fmt::format(" f32_passes={}", d.f32_passes) : text;
}

std::string LayoutOf(const DmaDescriptor& d) {
  const size_t rank = std::min<size_t>(d.rank, kDmaAxes);
  if (rank == 0) return "";
  const std::string strides =
      fmt::format(" source_stride={} destination_stride={}", ListOf(d.source_stride, rank),
                  ListOf(d.destination_stride, rank));
  const auto pads = [&](const uint32_t* pad) { return *std::max_element(pad, pad + rank) != 0; };
  if (!pads(d.pad_before) && !pads(d.pad_after)) return strides;
  return strides + fmt::format(" pad_before={} pad_after={} fill={:#x}", ListOf(d.pad_before, rank),
                               ListOf(d.pad_after, rank), d.fill);
}

std::string VectorLayoutOf(const Command& command) {
  const auto d = command.Read<VectorDescriptor>();
  std::string text;
  size_t at = sizeof d;
  for (int i = 0; i < d.operand_count; ++i, at += sizeof(VectorOperand)) {
    const auto operand = command.Read<VectorOperand>(at);
    text += fmt::format(" operand{}={}{}", i, IsKnown(operand.type) ? NameOf(operand.type) : "?",
                        ListOf(operand.stride, std::min<size_t>(d.rank, kVectorAxes)));
    if (operand.index_count != 0) {
      text += fmt::format(",index={}x{}", operand.index_count, operand.index_stride);
    }
  }
  for (int i = 0; i < d.parameter_count; ++i, at += sizeof(uint32_t)) {
    text += fmt::format(" parameter{}={:#x}", i, command.Read<uint32_t>(at));
  }
  return text;
}

std::string TextOf(const Entry& entry) {
  std::string text = Describe(entry);
  if (entry.kind == EntryKind::kMatmul) text += LayoutOf(entry.command().Read<MatmulDescriptor>());
  if (entry.kind == EntryKind::kDma) text += LayoutOf(entry.command().Read<DmaDescriptor>());
  if (entry.kind == EntryKind::kVector) text += VectorLayoutOf(entry.command());
  return text;
}

std::string CycleText(Cycle cycle) { return cycle == kNever ? "-" : fmt::to_string(cycle); }

}  // namespace

CommandLog::CommandLog(const std::filesystem::path& path, const ProgramImage& program,
                       const ChipConfig& chip, bool with_instructions)
    : file_(path),
      program_(program),
      clock_(chip.core.clock_mhz),
      cores_per_chip_(chip.core.count),
      with_instructions_(with_instructions) {
  file_.Write(kVersionLine);
  file_.Write(fmt::format(kColumns, "#    issue", "start", "end", "core", "entry", "queue",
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
  WriteBefore(clock_.Now());
}

void CommandLog::WriteBefore(Cycle cycle) {
  while (!ended_.empty() && std::get<0>(ended_.begin()->first) < cycle) {
    const auto node = ended_.extract(ended_.begin());
    Write(std::get<1>(node.key()), std::get<2>(node.key()), node.mapped());
  }
}

void CommandLog::Write(Peer core, uint64_t sequence, const Record& record) {
  std::string source = program_.SourceOf(record.pc);
  // One entry is one line of fields, whatever a file is called.
  std::replace_if(
      source.begin(), source.end(), [](unsigned char c) { return c <= ' '; }, '_');
  file_.Write(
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
  file_.Commit();
}

}  // namespace tpuvp
