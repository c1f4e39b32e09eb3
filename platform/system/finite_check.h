#pragma once

#include "models/kernel/context.h"
#include "models/kernel/observer.h"

namespace tpuvp {

// Fails the run at the first NaN or infinity that an MXU or the vector unit writes.
class FiniteCheck final : public Observer {
 public:
  explicit FiniteCheck(RunContext& run) : run_(run) {}

  bool WantsNonFinite() const override { return true; }
  void OnNonFinite(const Command& command, uint64_t address, uint32_t f32_bits,
                   Cycle cycle) override;

 private:
  RunContext& run_;
};

}  // namespace tpuvp
