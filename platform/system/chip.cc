#include "platform/system/chip.h"

#include <algorithm>
#include <string>

#include "models/dma/dma_engine.h"
#include "models/ici/router.h"
#include "models/memory/hbm_flips.h"
#include "models/memory/memory_system.h"

namespace tpuvp {
namespace {

void ForEachBlockIn(sc_core::sc_object& parent, const std::function<void(Block&)>& visit) {
  for (sc_core::sc_object* child : parent.get_child_objects()) {
    if (auto* block = dynamic_cast<Block*>(child)) visit(*block);
    ForEachBlockIn(*child, visit);
  }
}

}  // namespace

Chip::Chip(const sc_core::sc_module_name& name, int index, const ChipSetup& setup, TraceScope scope)
    : sc_module(name), cores_(setup.config.core.count) {
  const ChipConfig& config = setup.config;
  const Place place{&setup.run, index};
  const int core_count = static_cast<int>(cores_.size());
  memories_ = std::make_unique<MemorySystem>("memories", place, config, scope, setup.external_hbm);
  setup.BuildEach(core_count + 2, [&](int part) {
    if (part < core_count) {
      cores_[part] = std::make_unique<Core>(("core" + std::to_string(part)).c_str(),
                                            Place{&setup.run, index, part}, setup, *memories_,
                                            scope.Child("core", part));
    } else if (part == core_count) {
      router_ = std::make_unique<Router>("router", place, config.ici, setup.topology, scope);
    } else {
      host_ = std::make_unique<HostPort>("host", place, config, *memories_, scope);
    }
  });
  for (int core = 0; core < core_count; ++core) ConnectCore(core);
}

Chip::~Chip() = default;

void Chip::ConnectCore(int index) {
  host_->Attach(cores_[index]->scalar());
  SyncUnit& sync = cores_[index]->sync();
  // In the order of SyncUnit::Route.
  sync.outgoing.bind(host_->from_cores);
  sync.outgoing.bind(router_->from_sync);
  if (cores_.size() > 1) sync.outgoing.bind(cores_[1 - index]->sync().incoming);
  host_->to_cores.bind(sync.incoming);
  router_->to_sync.bind(sync.incoming);

  DmaEngine& dma = cores_[index]->dma();
  dma.to_router.bind(router_->from_dma);
  router_->to_dma.bind(dma.from_router);
  dma.to_host_link.bind(host_->link().copies);
}

tlm::tlm_initiator_socket<>* Chip::external_hbm() const {
  ExternalMemory* const hbm = memories_->external_hbm();
  return hbm == nullptr ? nullptr : &hbm->socket;
}

void Chip::HaltFrom(Cycle cycle) {
  ForEachBlockIn(*this, [cycle](Block& block) { block.HaltFrom(cycle); });
}

void Chip::Reset() {
  ForEachBlockIn(*this, [this](Block& block) {
    if (&block != router_.get()) block.Reset();
  });
}

void Chip::BeginJob(Cycle origin) {
  router_->Reset();
  ForEachBlockIn(*this, [origin](Block& block) { block.BeginJob(origin); });
}

bool Chip::HasTraffic() const {
  return router_->awaits_step() || host_->awaits_step() ||
         std::any_of(cores_.begin(), cores_.end(), [](const std::unique_ptr<Core>& core) {
           return core->sync().awaits_step() || core->dma().awaits_step() ||
                  core->dma().is_receiving();
         });
}

ChipOutcome Chip::OutcomeAt(Cycle end) const {
  // The host will read what the last flips have left.
  if (HbmFlips* flips = memories_->hbm_flips()) flips->AdvanceTo(end);
  ChipOutcome outcome;
  for (const std::unique_ptr<Core>& core : cores_) outcome.cores.push_back(core->OutcomeAt(end));
  for (Direction direction = 0; direction < kDirections; ++direction) {
    if (!router_->HasLink(direction)) continue;
    const LinkCounters link = router_->CountersOf(direction, end);
    outcome.links.push_back({direction, link.bytes, link.packets, link.signals, link.busy_cycles,
                             link.stalled_cycles, link.overdrawn_cycles});
  }
  outcome.hbm_busy_cycles = memories_->arbiter().hbm_busy_cycles();
  return outcome;
}

bool Chip::AssumedIndices() const {
  return std::any_of(cores_.begin(), cores_.end(), [](const std::unique_ptr<Core>& core) {
    return core->dma().live().assumed_indices();
  });
}

}  // namespace tpuvp
