#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "models/kernel/queue_unit.h"
#include "models/memory/external_memory.h"
#include "models/mxu/rtl/rtl_library.h"
#include "models/scalar/scalar_core.h"
#include "models/sync/sync_unit.h"
#include "platform/system/outcome.h"

namespace tpuvp {

class DmaEngine;
class MemorySystem;
class Topology;

// What chips are built from. It must outlive them, as must all that it refers to.
struct ChipSetup {
  const ChipConfig& config;
  const Topology& topology;
  RunContext& run;
  ScalarSetup scalar;
  // No result may depend on the order in which modules are made, and this is how tests know.
  bool reverse_build_order = false;
  // See MemorySystem::external_hbm.
  std::optional<ExternalHbm> external_hbm;
  // What all MXUs are made of, or null.
  std::shared_ptr<const RtlLibrary> rtl = LoadRtl(config.mxu);

  // Calls make(0) to make(count - 1), in either order.
  void BuildEach(int count, const std::function<void(int)>& make) const {
    for (int i = 0; i < count; ++i) make(reverse_build_order ? count - 1 - i : i);
  }
};

// A scalar core, its semaphores, and the units that it feeds.
class Core : public sc_core::sc_module {
 public:
  Core(const sc_core::sc_module_name& name, const Place& place, const ChipSetup& setup,
       MemorySystem& memories, TraceScope scope);

  ScalarCore& scalar() const { return *scalar_; }
  SyncUnit& sync() const { return *sync_; }
  DmaEngine& dma() const { return *dma_; }

  // In the order of their ids, without the scalar core's.
  std::vector<QueueId> Queues() const;
  // Null if there is no such queue.
  const QueueUnit* UnitOf(QueueId queue) const;
  CoreOutcome OutcomeAt(Cycle end) const;

 private:
  // Ends a timing-only run when the scalar core would read a zero in place of a value.
  void MeetMissingValues(const DataAccess& access) const;

  std::unique_ptr<ScalarCore> scalar_;
  std::unique_ptr<SyncUnit> sync_;
  // In the order of their queues.
  std::vector<std::unique_ptr<QueueUnit>> units_;
  DmaEngine* dma_ = nullptr;
};

}  // namespace tpuvp
