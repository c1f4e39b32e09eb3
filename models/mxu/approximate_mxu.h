#pragma once

#include <optional>

#include "models/arch/numerics/approximate.h"
#include "models/mxu/mxu.h"

namespace tpuvp {

// A systolic array whose cells have mxu.multiplier and mxu.adder for integers.
class ApproximateMxu final : public Mxu {
 public:
  using Mxu::Mxu;

 private:
  void Compute(const MatmulDescriptor& matmul, uint8_t* memory, Work& work) override;

  std::optional<Multiplier> multiplier_;  // Made at first use.
};

}  // namespace tpuvp
