// A weight-stationary array of byte multipliers, above one more row that shifts and adds their sums
// into 64 bits. So an operand can have 32 bits: see docs/studies/ntt.md.

#include <cstring>

#include "models/arch/isa/matmul_layout.h"
#include "models/arch/isa/memory_map.h"
#include "models/arch/numerics/bits.h"
#include "models/arch/timing/mxu_design.h"

namespace tpuvp {
namespace {

constexpr int kWordBytes = 4;

// Extended by its sign, if it has one.
uint64_t ReadInteger(ElementType type, const uint8_t* bytes) {
  if (BytesOf(type) == 1) return IsSigned(type) ? int64_t{ReadAs<int8_t>(bytes)} : *bytes;
  if (BytesOf(type) == 2) {
    return IsSigned(type) ? int64_t{ReadAs<int16_t>(bytes)} : ReadAs<uint16_t>(bytes);
  }
  return IsSigned(type) ? int64_t{ReadAs<int32_t>(bytes)} : ReadAs<uint32_t>(bytes);
}

// Where an element lies, from the start of VMEM.
int64_t OffsetOf(const StoredMatrix& matrix, int bytes, bool transposed, int64_t row, int64_t col) {
  return matrix.AddressOfRow(transposed ? col : row) + (transposed ? row : col) * bytes -
         static_cast<int64_t>(kVmemBase);
}

std::vector<uint64_t> ReadWeights(const MatmulDescriptor& matmul, const uint8_t* vmem) {
  const StoredMatrix rhs = RhsOf(matmul);
  const int bytes = BytesOf(matmul.rhs_type);
  std::vector<uint64_t> weights;
  weights.reserve(size_t{matmul.k} * matmul.n);
  for (int64_t depth = 0; depth < matmul.k; ++depth) {
    for (int64_t col = 0; col < matmul.n; ++col) {
      const int64_t offset = OffsetOf(rhs, bytes, matmul.transpose_rhs != 0, depth, col);
      weights.push_back(ReadInteger(matmul.rhs_type, vmem + offset));
    }
  }
  return weights;
}

void LandRow(const MatmulDescriptor& matmul, int64_t row, const std::vector<uint64_t>& sums,
             uint8_t* vmem) {
  const StoredMatrix acc = AccOf(matmul);
  uint8_t* low = vmem + OffsetOf(acc, kWordBytes, /*transposed=*/false, row, 0);
  uint8_t* high = vmem + OffsetOf(acc, kWordBytes, /*transposed=*/false, matmul.m + row, 0);
  for (uint64_t sum : sums) {
    if (matmul.accumulate) sum += uint64_t{ReadAs<uint32_t>(high)} << 32 | ReadAs<uint32_t>(low);
    const auto low_word = static_cast<uint32_t>(sum);
    const auto high_word = static_cast<uint32_t>(sum >> 32);
    std::memcpy(low, &low_word, kWordBytes);
    std::memcpy(high, &high_word, kWordBytes);
    low += kWordBytes;
    high += kWordBytes;
  }
}

class MultiPrecision final : public MxuDesign {
 public:
  std::string Objection(const MxuConfig& mxu) const override {
    if (mxu.dataflow != "ws") return "sums must flow to its last row, so mxu.dataflow must be ws";
    return {};
  }

  int WidestIntegerBytes() const override { return kWordBytes; }

  MatmulLimits Limits(const MxuConfig& mxu, ElementType rhs_type) const override {
    MatmulLimits limits = SystolicDesign().Limits(mxu, rhs_type);
    if (IsWideInteger(rhs_type)) limits.n /= kWordBytes;
    return limits;
  }

  // The bytes of an element of lhs follow each other as rows. Those of a 32-bit weight lie in
  // neighbouring columns, whose sums reach the last row in turn and are added on the way.
  MatmulTiming Time(const MxuConfig& mxu, const MatmulDescriptor& matmul) const override {
    if (!HasWideSums(matmul)) return SystolicDesign().Time(mxu, matmul);
    MatmulDescriptor bytes = matmul;
    bytes.m *= BytesOf(matmul.lhs_type);
    bytes.lhs_type = ElementType::kU8;
    if (IsWideInteger(matmul.rhs_type)) {
      bytes.n *= kWordBytes;
      bytes.rhs_type = ElementType::kU8;
    }
    MatmulTiming timing = SystolicDesign().Time(mxu, bytes);
    ++(mxu.weight_double_buffering ? timing.drain_cycles : timing.array_cycles);  // The last row.
    return timing;
  }

  // The last row is priced as a row of cells, which all sums of bytes go through.
  MxuCosts Costs(const MxuConfig& mxu, const EnergyConfig& energy) const override {
    MxuCosts costs = SystolicDesign().Costs(mxu, energy);
    const double growth = 1 + 1 / static_cast<double>(mxu.rows);
    costs.product_pj[IndexOf(ArrayFormat::kInt8)] *= growth;
    costs.static_uw *= growth;
    costs.area_um2 *= growth;
    return costs;
  }

  bool Multiply(const MxuConfig& /*mxu*/, const MatmulDescriptor& matmul,
                uint8_t* vmem) const override {
    if (!HasWideSums(matmul)) return false;
    const StoredMatrix lhs = LhsOf(matmul);
    const int bytes = BytesOf(matmul.lhs_type);
    const std::vector<uint64_t> weights = ReadWeights(matmul, vmem);
    const size_t cols = matmul.n;
    std::vector<uint64_t> sums;
    for (int64_t row = 0; row < matmul.m; ++row) {
      sums.assign(cols, 0);
      for (int64_t depth = 0; depth < matmul.k; ++depth) {
        const int64_t offset = OffsetOf(lhs, bytes, matmul.transpose_lhs != 0, row, depth);
        const uint64_t input = ReadInteger(matmul.lhs_type, vmem + offset);
        for (size_t col = 0; col < cols; ++col) sums[col] += input * weights[depth * cols + col];
      }
      LandRow(matmul, row, sums, vmem);
    }
    return true;
  }
};

}  // namespace

const MxuDesign& MultiPrecisionDesign() {
  static const MultiPrecision kDesign;
  return kDesign;
}

}  // namespace tpuvp
