#include "models/mxu/pieces.h"

#include <algorithm>

#include "models/arch/timing/matmul_timing.h"

namespace tpuvp {

std::vector<Pass> PassesOf(const MatmulDescriptor& matmul) {
  const int lhs_terms = Bf16Terms(matmul.lhs_type, matmul.f32_passes);
  const int rhs_terms = Bf16Terms(matmul.rhs_type, matmul.f32_passes);
  const int most_terms = std::max(lhs_terms, rhs_terms);
  if (most_terms == 1) return {{Piece::kWhole, Piece::kWhole}};

  constexpr Piece kTerms[] = {Piece::kFiniteLeading, Piece::kSecond, Piece::kThird};
  std::vector<Pass> passes;
  for (int order = most_terms - 1; order > 0; --order) {
    for (int lhs = order; lhs >= 0; --lhs) {
      const int rhs = order - lhs;
      if (lhs < lhs_terms && rhs < rhs_terms) passes.push_back({kTerms[lhs], kTerms[rhs]});
    }
  }
  passes.push_back({Piece::kLeading, Piece::kLeading});
  return passes;
}

}  // namespace tpuvp
