#pragma once

#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "models/arch/chip/chip_config.h"
#include "models/arch/isa/commands/dma.h"
#include "models/arch/isa/commands/indexed_copy.h"
#include "models/arch/isa/commands/matmul.h"
#include "models/arch/isa/commands/matmul_repeat.h"
#include "models/arch/isa/commands/self_test.h"
#include "models/arch/isa/commands/vector.h"
#include "models/arch/isa/queues.h"

// The units of a core, and the commands that each takes. The TPU instructions, the assembler's
// directives, the C header, the checks, the debugger and the report's units follow from the table.

namespace tpuvp {

inline constexpr int kMaxCommandsOfAUnit = 8;

struct UnitInfo {
  std::string_view name;
  std::string_view queue_text;  // What a fault or the manual calls a queue of its.
  QueueId first_queue;
  CommandInfo commands[kMaxCommandsOfAUnit] = {};
  // Where there can be several queues, names have a number and instructions a queue operand.
  int max_queues = 1;
  int64_t (*queues_in)(const ChipConfig& chip) = nullptr;

  constexpr bool has_several_queues() const { return max_queues > 1; }
  int64_t QueueCount(const ChipConfig& chip) const {
    return has_several_queues() ? queues_in(chip) : 1;
  }
};

// In the order of their queues. Ids 2 to 15 are free.
// clang-format off
inline constexpr UnitInfo kUnits[] = {
    {"scalar", "the scalar core itself, which takes waits and signals only", kScalarQueue},
    {"vector", "the vector unit's queue", kVectorQueue, {kVectorCommand}},
    {"mxu", "an MXU's queue", kFirstMxuQueue, {kMatmulCommand, kMatmulRepeatCommand, kSelfTestCommand},
     kFirstDmaQueue - kFirstMxuQueue, [](const ChipConfig& chip) { return chip.mxu.count; }},
    {"dma", "a DMA queue", kFirstDmaQueue, {kDmaCommand, kGatherCommand, kScatterCommand},
     kMaxDmaQueues, [](const ChipConfig& chip) { return chip.dma.queues; }},
};
// clang-format on

// A row of the table.
enum class UnitKind : uint8_t {};

constexpr const UnitInfo& InfoOf(UnitKind unit) { return kUnits[static_cast<size_t>(unit)]; }

constexpr UnitKind UnitNamed(std::string_view name) {
  for (size_t row = 0; row < std::size(kUnits); ++row) {
    if (kUnits[row].name == name) return static_cast<UnitKind>(row);
  }
  throw std::logic_error("no such unit");
}

constexpr UnitKind UnitKindOf(QueueId queue) {
  size_t row = std::size(kUnits) - 1;
  while (kUnits[row].first_queue > queue) --row;
  return static_cast<UnitKind>(row);
}

struct UnitCommand {
  CommandInfo info;
  UnitKind unit;

  constexpr bool exists() const { return !info.mnemonic.empty(); }
};

// By EntryKind. A table with a clash does not compile.
inline constexpr auto kCommands = [] {
  std::array<UnitCommand, kEntryKinds> commands{};
  int first_free_queue = 0;
  for (const UnitInfo& unit : kUnits) {
    if (unit.first_queue < first_free_queue) throw std::logic_error("units share a queue");
    first_free_queue = unit.first_queue + unit.max_queues;
    for (const CommandInfo& command : unit.commands) {
      if (command.mnemonic.empty()) continue;
      UnitCommand& slot = commands[static_cast<size_t>(command.kind)];
      if (slot.exists() || command.kind == EntryKind::kWait || command.kind == EntryKind::kSignal ||
          command.kind >= EntryKind::kRead) {
        throw std::logic_error("instructions share a number");
      }
      slot = {command, UnitNamed(unit.name)};
    }
  }
  if (first_free_queue > kQueueIdLimit) throw std::logic_error("a queue's id is too high");
  return commands;
}();

constexpr const UnitCommand& CommandOf(EntryKind kind) {
  return kCommands[static_cast<size_t>(kind)];
}

// Those of all commands, and a vector operand's.
std::vector<DescriptorLayout> DescriptorLayouts();

// All that a core has, in the order of their ids.
std::vector<QueueId> QueuesOf(const ChipConfig& chip);

// "scalar", "vector", "mxu1", "dma0".
std::string QueueName(QueueId queue);

}  // namespace tpuvp
