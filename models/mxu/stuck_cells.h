#pragma once

#include <cstdint>
#include <vector>

#include "models/arch/chip/tables/mxu.h"
#include "models/kernel/fault_ledger.h"

namespace tpuvp {

// What stuck cells do to one element of a command's acc.
struct Damage {
  int64_t address;
  uint32_t healthy;
  uint32_t faulty;
};

// The stuck cells of one systolic array, its self-test and its spare rows.
class StuckCells {
 public:
  // `config` must outlive this.
  StuckCells(const Place& place, const MxuConfig& config, int mxu);

  bool empty() const { return ids_.empty(); }

  // For a matmul that is ending, and has not yet changed VMEM. `vmem` is the byte at kVmemBase, or
  // null in a timing-only run.
  std::vector<Damage> Assess(const Command& command, const uint8_t* vmem) const;

  // For a self-test that is ending. Throws Fault if it asks for a spare row and none is left.
  SelfTestVerdict Test(const Command& command);
  void ReleaseSpareRows() { replaced_rows_.clear(); }

 private:
  // Those that have failed by then and are still in use, by row and then column.
  std::vector<FaultId> InUseAt(Cycle now) const;
  void Replace(int row, const Occasion& occasion);

  FaultLedger* const ledger_;
  const MxuConfig& config_;
  std::vector<FaultId> ids_;
  std::vector<int> replaced_rows_;
};

// Once the design has computed the command.
void Inflict(const std::vector<Damage>& damages, bool is_float, uint8_t* vmem);

}  // namespace tpuvp
