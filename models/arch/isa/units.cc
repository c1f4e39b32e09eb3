#include "models/arch/isa/units.h"

namespace tpuvp {

std::vector<DescriptorLayout> DescriptorLayouts() {
  std::vector<DescriptorLayout> layouts = {kOperandLayout};
  for (const UnitCommand& command : kCommands) {
    if (command.exists()) layouts.push_back(command.info.layout);
  }
  return layouts;
}

std::vector<QueueId> QueuesOf(const ChipConfig& chip) {
  std::vector<QueueId> queues;
  for (const UnitInfo& unit : kUnits) {
    for (int i = 0; i < unit.QueueCount(chip); ++i) queues.push_back(unit.first_queue + i);
  }
  return queues;
}

std::string QueueName(QueueId queue) {
  const UnitInfo& unit = InfoOf(UnitKindOf(queue));
  std::string name(unit.name);
  if (unit.has_several_queues()) name += std::to_string(queue - unit.first_queue);
  return name;
}

}  // namespace tpuvp
