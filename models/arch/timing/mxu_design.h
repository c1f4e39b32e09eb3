#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "models/arch/chip/tables/energy.h"
#include "models/arch/timing/matmul_timing.h"

namespace tpuvp {

// Of one MXU. Energies are at 7 nm, before energy.logic_scale.
struct MxuCosts {
  std::array<double, kArrayFormats> product_pj{};  // By ArrayFormat.
  double idle_product_pj = 0;                      // One that is padding.
  double weight_write_pj = 0;                      // A byte of MatmulTiming::written_bytes.
  double static_uw = 0;
  double area_um2 = 0;
};

// One way to build a matrix unit: a file in mxu_designs/ and a row in mxu_design.cc. The Mxu module
// does the rest: queueing, checks and overlap.
class MxuDesign {
 public:
  virtual ~MxuDesign() = default;

  // Why it cannot be built with these settings; empty if it can.
  virtual std::string Objection(const MxuConfig& /*mxu*/) const { return {}; }

  virtual int WidestIntegerBytes() const { return 2; }
  virtual MatmulLimits Limits(const MxuConfig& mxu, ElementType rhs_type) const = 0;
  // The keys of its own that Limits reads. A compiled program requires their values.
  virtual std::vector<std::string_view> LimitKeys() const { return {}; }
  // What it multiplies, at most, as one row goes through.
  virtual int64_t MacsPerRow(const MxuConfig& mxu) const { return mxu.rows * mxu.cols; }
  // Of a valid command that is not empty. Reads only the extents, the types and f32_passes.
  virtual MatmulTiming Time(const MxuConfig& mxu, const MatmulDescriptor& matmul) const = 0;
  virtual MxuCosts Costs(const MxuConfig& mxu, const EnergyConfig& energy) const = 0;

  // Computes such a command in place, or gives false to leave it to the arithmetic of
  // docs/reference/numerics.md. `vmem` is the byte at kVmemBase.
  virtual bool Multiply(const MxuConfig& /*mxu*/, const MatmulDescriptor& /*matmul*/,
                        uint8_t* /*vmem*/) const {
    return false;
  }
};

// The values that mxu.design can take.
std::vector<std::string_view> MxuDesignNames();
const MxuDesign& DesignOf(const MxuConfig& mxu);

// The plain array, for designs that differ from it only in part.
const MxuDesign& SystolicDesign();

// Rounded up.
int64_t CyclesAtRate(int64_t amount, double amount_per_cycle);

// The longest that k or n may stream when the other is at most `held`.
int64_t LongestRhsStream(int64_t held);

}  // namespace tpuvp
