#include "models/mxu/stuck_cells.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <optional>
#include <utility>

#include "models/arch/isa/matmul_layout.h"
#include "models/arch/numerics/bits.h"
#include "models/arch/timing/matmul_timing.h"
#include "models/mxu/array_operands.h"

namespace tpuvp {
namespace {

// In place of a row or a column of acc.
constexpr int64_t kEvery = -1;

struct Cell {
  FaultId id;
  int64_t depth;  // The step of k after which it holds the sum, or kEvery.
  uint32_t mask;
  uint32_t bits;
  bool changed_the_sum = false;
  uint64_t wrong_elements = 0;
};

// The row and column of the elements of acc whose sums pass through a cell.
std::pair<int64_t, int64_t> ElementsOf(const PlannedFault& cell, MatmulExtent streamed) {
  if (streamed == MatmulExtent::kM) return {kEvery, cell.col};
  if (streamed == MatmulExtent::kN) return {cell.col, kEvery};
  return {cell.row, cell.col};
}

// An element of acc, summed through cells in the order of their depths.
uint32_t SumThrough(std::vector<Cell>& cells, const MatmulDescriptor& matmul,
                    const ArrayOperands& operands, int64_t row, int64_t col) {
  // Cells past k hand the sum on, so they too can spoil it.
  const int64_t depths = std::max<int64_t>(matmul.k, cells.empty() ? 0 : cells.back().depth + 1);
  uint32_t total = 0;
  for (int pass = 0; pass < PassCount(matmul); ++pass) {
    uint32_t sum = operands.is_float() ? total : 0;
    for (int64_t depth = 0; depth < depths; ++depth) {
      if (depth < matmul.k) {
        sum = operands.MultiplyAdd(operands.Activation(pass, row, depth),
                                   operands.Weight(pass, depth, col), sum);
      }
      for (Cell& cell : cells) {
        if (cell.depth != depth && cell.depth != kEvery) continue;
        cell.changed_the_sum |= (sum & cell.mask) != cell.bits;
        sum = (sum & ~cell.mask) | cell.bits;
      }
    }
    total = operands.is_float() ? sum : total + (sum << operands.ShiftOf(pass));
  }
  return operands.Land(row, col, total);
}

void AssessElement(std::vector<Cell>& cells, const MatmulDescriptor& matmul,
                   const ArrayOperands& operands, int64_t row, int64_t col,
                   std::vector<Damage>& damages) {
  std::vector<Cell> none;
  const Damage damage = {AccOf(matmul).AddressOfRow(row) + col * int64_t{sizeof(uint32_t)},
                         SumThrough(none, matmul, operands, row, col),
                         SumThrough(cells, matmul, operands, row, col)};
  const bool is_wrong = damage.faulty != damage.healthy;
  if (is_wrong) damages.push_back(damage);
  for (Cell& cell : cells) {
    if (std::exchange(cell.changed_the_sum, false) && is_wrong) ++cell.wrong_elements;
  }
}

}  // namespace

StuckCells::StuckCells(const Place& place, const MxuConfig& config, int mxu)
    : ledger_(place.run->faults.get()), config_(config) {
  for (const FaultId id : FaultsAt(place, FaultKind::kStuckCell)) {
    if ((*ledger_)[id].mxu == mxu) ids_.push_back(id);
  }
  std::stable_sort(ids_.begin(), ids_.end(), [this](FaultId a, FaultId b) {
    const FaultLedger& plan = *ledger_;
    return std::pair(plan[a].row, plan[a].col) < std::pair(plan[b].row, plan[b].col);
  });
}

std::vector<FaultId> StuckCells::InUseAt(Cycle now) const {
  std::vector<FaultId> ids;
  for (const FaultId id : ids_) {
    const PlannedFault& cell = (*ledger_)[id];
    const bool is_replaced = std::count(replaced_rows_.begin(), replaced_rows_.end(), cell.row) > 0;
    if (cell.cycle <= now && !is_replaced) ids.push_back(id);
  }
  return ids;
}

std::vector<Damage> StuckCells::Assess(const Command& command, const uint8_t* vmem) const {
  if (ids_.empty()) return {};
  const auto matmul = command.Read<MatmulDescriptor>();
  const MatmulExtent streamed = LimitsOf(config_).streamed;
  std::map<std::pair<int64_t, int64_t>, std::vector<Cell>> by_elements;
  for (const FaultId id : InUseAt(command.end_cycle)) {
    const PlannedFault& cell = (*ledger_)[id];
    const auto elements = ElementsOf(cell, streamed);
    if (elements.first >= matmul.m || elements.second >= matmul.n) continue;
    ledger_->Record(id, FaultEffect::kExercised, OccasionOf(command));
    by_elements[elements].push_back({id, streamed == MatmulExtent::kK ? kEvery : cell.row,
                                     1U << cell.bit,
                                     static_cast<uint32_t>(cell.value) << cell.bit});
  }
  std::vector<Damage> damages;
  if (by_elements.empty() || vmem == nullptr) return damages;

  CheckFitsHost(matmul);
  const ArrayOperands operands(matmul, ReaderOf(vmem));
  for (auto& [elements, cells] : by_elements) {
    const auto [row, col] = elements;
    const int64_t count = row == kEvery ? matmul.m : col == kEvery ? matmul.n : 1;
    for (int64_t i = 0; i < count; ++i) {
      AssessElement(cells, matmul, operands, row == kEvery ? i : row, col == kEvery ? i : col,
                    damages);
    }
    for (const Cell& cell : cells) {
      ledger_->Record(cell.id, FaultEffect::kCorrupted, OccasionOf(command), cell.wrong_elements);
    }
  }
  return damages;
}

SelfTestVerdict StuckCells::Test(const Command& command) {
  const auto test = command.Read<SelfTestDescriptor>();
  if (test.repair != 0) Replace(static_cast<int>(test.row), OccasionOf(command));
  SelfTestVerdict verdict;
  std::optional<std::pair<int, int>> last;
  for (const FaultId id : InUseAt(command.end_cycle)) {
    const PlannedFault& cell = (*ledger_)[id];
    ledger_->Record(id, FaultEffect::kLocated, OccasionOf(command));
    if (!last) verdict = {0, static_cast<uint16_t>(cell.row), static_cast<uint16_t>(cell.col)};
    // Several bits of one cell may be stuck.
    if (last != std::pair(cell.row, cell.col)) ++verdict.cells;
    last = std::pair(cell.row, cell.col);
  }
  return verdict;
}

void StuckCells::Replace(int row, const Occasion& occasion) {
  if (std::count(replaced_rows_.begin(), replaced_rows_.end(), row) > 0) return;
  if (static_cast<int64_t>(replaced_rows_.size()) == config_.spare_rows) {
    throw Fault(fmt::format("no spare row is left for row {}; mxu.spare_rows is {}", row,
                            config_.spare_rows));
  }
  for (const FaultId id : InUseAt(occasion.cycle)) {
    if ((*ledger_)[id].row == row) ledger_->Record(id, FaultEffect::kRepaired, occasion);
  }
  replaced_rows_.push_back(row);
}

void Inflict(const std::vector<Damage>& damages, bool is_float, uint8_t* vmem) {
  for (const Damage& damage : damages) {
    uint8_t* element = vmem + (damage.address - kVmemBase);
    // An integer keeps whatever error approximate cells have given it.
    const uint32_t word =
        damage.faulty + (is_float ? 0 : ReadAs<uint32_t>(element) - damage.healthy);
    std::memcpy(element, &word, sizeof word);
  }
}

}  // namespace tpuvp
