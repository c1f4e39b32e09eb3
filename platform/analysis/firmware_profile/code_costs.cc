#include "platform/analysis/firmware_profile/code_costs.h"

namespace tpuvp {

Cost& Cost::operator+=(const Cost& other) {
  instructions += other.instructions;
  busy_cycles += other.busy_cycles;
  for (size_t i = 0; i < kStallReasons; ++i) stall_cycles[i] += other.stall_cycles[i];
  return *this;
}

Cost Cost::operator-(const Cost& other) const {
  Cost rest{instructions - other.instructions, busy_cycles - other.busy_cycles};
  for (size_t i = 0; i < kStallReasons; ++i)
    rest.stall_cycles[i] = stall_cycles[i] - other.stall_cycles[i];
  return rest;
}

}  // namespace tpuvp
