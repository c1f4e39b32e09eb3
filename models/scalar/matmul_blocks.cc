#include "models/scalar/matmul_blocks.h"

#include <algorithm>
#include <limits>

#include "models/arch/isa/matmul_layout.h"
#include "models/scalar/machine/trap_state.h"
#include "support/arithmetic.h"

namespace tpuvp {

MatmulBlocks::MatmulBlocks(const MatmulRepeatDescriptor& repeat, const MatmulDescriptor& whole)
    : repeat_(repeat), whole_(whole) {
  if (std::min({repeat.mxus, repeat.block_m, repeat.block_k, repeat.block_n}) == 0) {
    throw ScalarException::Illegal(
        "matmul_repeat needs mxus, block_m, block_k and block_n of at least 1");
  }
  if (!IsKnown(whole.lhs_type) || !IsKnown(whole.rhs_type)) {
    throw ScalarException::Illegal(
        "matmul_repeat of a matmul whose lhs_type or rhs_type is no type");
  }
  if (whole.lhs_group_rows != 0 || HasWideSums(whole)) {
    throw ScalarException::Illegal(
        "matmul_repeat cannot cut up a matmul with groups of rows or 32-bit integers");
  }
  m_blocks_ = CeilDiv(whole.m, repeat.block_m);
  k_blocks_ = CeilDiv(whole.k, repeat.block_k);
  n_blocks_ = CeilDiv(whole.n, repeat.block_n);
  if (1.0 * repeat.batch * m_blocks_ * k_blocks_ * n_blocks_ >
      std::numeric_limits<uint32_t>::max()) {
    throw ScalarException::Illegal("matmul_repeat would issue more than 2^32 - 1 commands");
  }
  results_ = repeat.batch * m_blocks_ * n_blocks_;
}

MatmulBlocks::Block MatmulBlocks::At(uint32_t number) const {
  const uint64_t first_of_round = number / (repeat_.mxus * k_blocks_) * repeat_.mxus;
  const uint64_t round_size = std::min<uint64_t>(repeat_.mxus, results_ - first_of_round);
  const uint64_t in_round = number - first_of_round * k_blocks_;
  const auto mxu = static_cast<uint32_t>(in_round % round_size);
  const uint64_t result = first_of_round + mxu;
  // Addresses wrap, as the descriptor's fields would in software.
  const uint32_t k = in_round / round_size * repeat_.block_k;
  const uint32_t n = result % n_blocks_ * repeat_.block_n;
  const uint32_t m = result / n_blocks_ % m_blocks_ * repeat_.block_m;
  const uint32_t batch = result / n_blocks_ / m_blocks_;
  const auto offset = [](uint32_t row, uint32_t column, int32_t pitch, ElementType type) {
    return row * pitch + column * BytesOf(type);
  };

  MatmulDescriptor part = whole_;
  part.m = std::min(repeat_.block_m, whole_.m - m);
  part.k = std::min(repeat_.block_k, whole_.k - k);
  part.n = std::min(repeat_.block_n, whole_.n - n);
  if (k > 0) part.accumulate = 1;
  part.acc += batch * repeat_.acc_batch_stride + offset(m, n, part.acc_pitch, ElementType::kF32);
  part.lhs += batch * repeat_.lhs_batch_stride +
              (part.transpose_lhs ? offset(k, m, part.lhs_pitch, part.lhs_type)
                                  : offset(m, k, part.lhs_pitch, part.lhs_type));
  part.rhs += batch * repeat_.rhs_batch_stride +
              (part.transpose_rhs ? offset(n, k, part.rhs_pitch, part.rhs_type)
                                  : offset(k, n, part.rhs_pitch, part.rhs_type));
  return {mxu, part};
}

}  // namespace tpuvp
