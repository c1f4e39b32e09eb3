#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "models/arch/program/program_image.h"
#include "platform/analysis/checks/access_history.h"
#include "platform/analysis/checks/copies_in_flight.h"
#include "platform/analysis/checks/happens_before.h"
#include "platform/analysis/checks/memory_layout.h"
#include "platform/analysis/checks/written_bytes.h"
#include "platform/system/run_check.h"

namespace tpuvp {

// Finds races, overruns, reads of memory never written, and what is left over at exit
// (docs/guide/debug_firmware.md).
class Checker final : public RunCheck {
 public:
  // All three must outlive the checker.
  Checker(const ChipConfig& chip, const ProgramImage& program, RunContext& run);

  // A race is reported at once. The other findings are often only a race's first symptom, so they
  // wait for this call at the end of the run.
  void Finish(Cycle cycle) override;

  // Memory outlasts an embedded chip's job, so one checker passes on which bytes were written.
  void SwapWrittenBytes(Checker& other);

  void OnIssue(const Entry& entry) override;
  void OnStart(const Entry& entry, Cycle cycle) override;
  void OnSignalLanded(Peer core, const SyncRequest& signal, Cycle cycle) override;
  void OnWaitGranted(const SyncRequest& wait, Cycle cycle) override;
  void OnSemaphoreSeen(const SyncRequest& request, Cycle cycle) override;
  void OnCoreResumed(Peer core, StallReason reason, Cycle cycle) override;
  void OnExit(Peer core, uint64_t pc, Cycle cycle) override;
  void OnScalarAccess(Peer core, uint64_t pc, uint64_t address, uint64_t bytes, bool is_write,
                      Cycle cycle) override;
  void OnHostWrite(Peer core, uint64_t address, uint64_t bytes) override;
  void OnAllocate(Peer core, uint64_t pc, uint64_t address, uint64_t bytes, Cycle cycle) override;
  ScalarBounds BoundsOf(Peer core) const override;

 private:
  struct Memory {
    AccessHistory accesses;
    WrittenBytes written;
  };
  struct Semaphore {
    uint64_t value = 0;
    SyncRequest last_signal;
  };
  struct Allocation {
    uint64_t end = 0;
    uint64_t pc = 0;
    Cycle cycle = 0;
  };
  struct Core {
    const MemoryLayout* layout = nullptr;
    std::map<uint64_t, Allocation> allocations;  // By address.
    uint64_t exit_pc = 0;
    bool has_exited = false;
    // By MemorySpace. Core 0 has the chip's.
    std::array<Memory, std::size(kMemoryWindows)> memories;
    std::map<SemaphoreId, Semaphore> semaphores;
    CopiesInFlight copies;
    AccessHistory copies_in_scalar_memory;
  };

  Memory& MemoryOf(Peer core, MemorySpace space);
  void Check(const std::shared_ptr<Operation>& operation, const Footprint& footprint);
  void CheckBounds(const Access& access);
  std::optional<Extent> AllocationOverrunBy(const Access& access) const;
  void FindUnwrittenResults(Cycle cycle);
  void ReportRace(Access later, Race race);
  void ReportRival(const SentSignal& rival, const TakenSignal& relied_on);
  std::string RaceText(const Reliance& race, const std::string& cause) const;
  void FindLeftoverSignals(Cycle cycle);
  Failure FailureAt(const EntryId& entry, uint64_t pc, Cycle cycle, std::string cause) const;
  std::string NameOf(const EntryId& entry) const;
  std::string RangeText(ByteRange range, Peer owner) const;

  const ProgramImage& program_;
  RunContext& run_;
  VectorShape vector_shape_;
  HappensBefore order_;
  std::map<const ProgramImage*, MemoryLayout> layouts_;
  std::vector<Core> cores_;
  std::vector<Footprint> footprints_;                                               // Scratch.
  const std::shared_ptr<Operation> scalar_access_ = std::make_shared<Operation>();  // Likewise.
  bool found_race_ = false;
  bool serves_host_ = false;
  FailureLog unwritten_reads_;
  FailureLog leftovers_;
};

// For SystemOptions::make_checker.
std::unique_ptr<RunCheck> MakeChecker(const ChipConfig& chip, const ProgramImage& program,
                                      RunContext& run);

}  // namespace tpuvp
