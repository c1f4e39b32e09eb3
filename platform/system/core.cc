#include "platform/system/core.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/arch/chip/topology.h"
#include "models/dma/dma_engine.h"
#include "models/mxu/approximate_mxu.h"
#include "models/mxu/rtl/rtl_mxu.h"
#include "models/vector/vector_unit.h"

namespace tpuvp {
namespace {

TorusPosition PositionOf(int chip, const Topology& topology) {
  return {{topology.length(0), topology.length(1), topology.length(2)},
          topology.CoordinatesOf(chip)};
}

std::unique_ptr<Mxu> MakeMxu(const Place& place, const ChipSetup& setup, int index,
                             TraceScope scope) {
  const std::string name = QueueName(MxuQueue(index));
  const ChipConfig& chip = setup.config;
  if (setup.rtl) {
    return std::make_unique<RtlMxu>(name.c_str(), place, chip, index, *setup.rtl, scope);
  }
  if (IsApproximate(chip.mxu)) {
    return std::make_unique<ApproximateMxu>(name.c_str(), place, chip, index, scope);
  }
  return std::make_unique<Mxu>(name.c_str(), place, chip, index, scope);
}

}  // namespace

Core::Core(const sc_core::sc_module_name& name, const Place& place, const ChipSetup& setup,
           MemorySystem& memories, TraceScope scope)
    : sc_module(name) {
  const ChipConfig& config = setup.config;
  const auto add_with_vmem = [&](auto unit) {
    if (unit->vmem) unit->vmem->bind(memories.AddSocket(MemorySpace::kVmem, place.core));
    unit->live.Attach(memories.KnownIn(MemorySpace::kVmem, place.core));
    units_.push_back(std::move(unit));
  };
  std::vector<std::function<void()>> parts = {
      [&] {
        scalar_ = std::make_unique<ScalarCore>(
            "scalar", place, config, PositionOf(place.chip, setup.topology), setup.scalar, scope);
      },
      [&] { sync_ = std::make_unique<SyncUnit>("sync", place, config.core, scope); },
      [&] { add_with_vmem(std::make_unique<VectorUnit>("vector", place, config, scope)); },
      [&] {
        setup.BuildEach(config.mxu.count,
                        [&](int index) { add_with_vmem(MakeMxu(place, setup, index, scope)); });
      },
      [&] {
        auto dma = std::make_unique<DmaEngine>("dma", place, config.dma, memories, scope);
        dma_ = dma.get();
        units_.push_back(std::move(dma));
      },
  };
  setup.BuildEach(parts.size(), [&](int part) { parts[part](); });
  std::sort(units_.begin(), units_.end(),
            [](const auto& a, const auto& b) { return a->first_queue() < b->first_queue(); });

  sync_->Connect(scalar_->semaphores, kScalarQueue, 1);
  for (const std::unique_ptr<QueueUnit>& unit : units_) {
    scalar_->Connect(unit->commands, unit->first_queue(), unit->queue_count());
    sync_->Connect(unit->semaphores, unit->first_queue(), unit->queue_count());
  }
  dma_->scalar_memory.bind(scalar_->memory_port.socket);
  if (place.run->timing_only) {
    scalar_->on_shared_access = [this](const DataAccess& access) { MeetMissingValues(access); };
  }
}

void Core::MeetMissingValues(const DataAccess& access) const {
  KnownBytes& missing = dma_->live().missing();
  if (access.is_write) return missing.Forget({access.address, access.bytes});
  if (!missing.HasAny(access.address, access.bytes)) return;
  const Place& place = scalar_->place();
  place.run->failures.Report(
      {FailureKind::kNeedsValues, scalar_->hart().cycle, place.chip, place.core, "scalar",
       scalar_->hart().registers.pc,
       fmt::format("cannot run with --timing-only: the scalar core reads {:#x}, which was copied "
                   "from bulk or unwritten tensor data; run with values",
                   access.address)});
}

std::vector<QueueId> Core::Queues() const {
  std::vector<QueueId> queues;
  for (const std::unique_ptr<QueueUnit>& unit : units_) {
    for (int i = 0; i < unit->queue_count(); ++i) queues.push_back(unit->first_queue() + i);
  }
  return queues;
}

const QueueUnit* Core::UnitOf(QueueId queue) const {
  for (const std::unique_ptr<QueueUnit>& unit : units_) {
    const int index = queue - unit->first_queue();
    if (index >= 0 && index < unit->queue_count()) return unit.get();
  }
  return nullptr;
}

CoreOutcome Core::OutcomeAt(Cycle end) const {
  CoreOutcome outcome{scalar_->exit_cycle(), scalar_->exit_status(),
                      scalar_->CountsAt(end).instructions};
  const std::vector<QueueId> queues = Queues();
  outcome.queues.reserve(queues.size() + 1);
  outcome.queues.push_back(scalar_->Counters(end));
  for (const QueueId queue : queues)
    outcome.queues.push_back(UnitOf(queue)->CountersOf(queue, end));
  return outcome;
}

}  // namespace tpuvp
