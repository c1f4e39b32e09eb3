#pragma once

#include <cstdint>
#include <vector>

#include "models/arch/program/manifest.h"

namespace tpuvp {

struct ProgramImage;

// Which bytes of VMEM, CMEM and HBM a timing-only run keeps. A program can declare them. If it does
// not, they are its small arguments and constants, and what follows from those within a budget.
class SteeringPlan {
 public:
  // Keeps nothing that the host writes.
  SteeringPlan() = default;
  // Throws InputError unless the program's mesh suits that many chips.
  SteeringPlan(const ProgramImage& program, int chip_count);

  bool is_declared() const { return is_declared_; }
  // Whether what the host writes there is kept. A declared plan keeps nothing elsewhere.
  bool Covers(uint64_t first, uint64_t end) const;
  // Calls visit(first, end) for each part of the range that is covered.
  template <typename Visit>
  void ForEachPartOf(uint64_t first, uint64_t end, Visit visit) const {
    for (auto range = FirstEndingAfter(first); range != ranges_.end() && range->first < end;
         ++range) {
      visit(first > range->first ? first : range->first, end < range->end ? end : range->end);
    }
  }
  // Whether the region's copies to scalar memory bring only indices, which can stand in as 0.
  bool BringsOnlyIndices(uint64_t region) const;
  // Of a plan that is not declared: what a memory may keep, and what a unit's larger commands may
  // touch in all.
  uint64_t budget_bytes() const { return budget_bytes_; }

 private:
  static constexpr uint64_t kPodBudgetBytes = 16 << 20;

  void ChooseSmallTensors(const ProgramImage& program, int chip_count);
  std::vector<AddressRange>::const_iterator FirstEndingAfter(uint64_t address) const;

  bool is_declared_ = false;
  std::vector<AddressRange> ranges_;     // In order, and none touches the next.
  std::vector<uint64_t> index_regions_;  // In order.
  uint64_t budget_bytes_ = kPodBudgetBytes;
};

// In order, with those that touch joined.
std::vector<AddressRange> Joined(std::vector<AddressRange> ranges);

}  // namespace tpuvp
