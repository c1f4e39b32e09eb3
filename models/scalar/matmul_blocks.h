#pragma once

#include <cstdint>

#include "models/arch/isa/commands/matmul_repeat.h"

namespace tpuvp {

// The commands that a tpu.matmul_repeat stands for, in the order in which they issue.
class MatmulBlocks {
 public:
  struct Block {
    uint32_t mxu;  // From the first.
    MatmulDescriptor matmul;
  };

  // Throws ScalarException if the matmul cannot be cut up. The MXUs check the rest.
  MatmulBlocks(const MatmulRepeatDescriptor& repeat, const MatmulDescriptor& whole);

  uint32_t count() const { return results_ * k_blocks_; }
  Block At(uint32_t number) const;

 private:
  MatmulRepeatDescriptor repeat_;
  MatmulDescriptor whole_;
  uint64_t m_blocks_;
  uint64_t k_blocks_;
  uint64_t n_blocks_;
  uint64_t results_;  // Blocks of the result, over the whole batch.
};

}  // namespace tpuvp
