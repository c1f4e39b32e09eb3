#include "models/mxu/array_operands.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "models/arch/isa/matmul_layout.h"
#include "models/arch/isa/memory_map.h"
#include "models/kernel/failure.h"

namespace tpuvp {
namespace {

uint32_t Widen(ElementType type, const uint8_t* bytes) {
  if (IsFp8(type)) return BitCast<uint32_t>(Fp8ToF32(type, *bytes));
  if (IsInt4(type)) return Int4Value(type, *bytes);
  if (type == ElementType::kBf16) return uint32_t{ReadAs<uint16_t>(bytes)} << 16;
  if (BytesOf(type) == 4) return ReadAs<uint32_t>(bytes);
  if (BytesOf(type) == 2) return IsSigned(type) ? ReadAs<int16_t>(bytes) : ReadAs<uint16_t>(bytes);
  return IsSigned(type) ? ReadAs<int8_t>(bytes) : *bytes;
}

std::vector<uint32_t> ReadMatrix(const StoredMatrix& matrix, ElementType type, bool transpose,
                                 const VmemReader& read) {
  const int64_t cols = matrix.row_bytes / BytesOf(type);
  std::vector<uint32_t> words(matrix.rows * cols);
  std::vector<uint8_t> line(matrix.row_bytes);
  for (int64_t row = 0; row < matrix.rows; ++row) {
    read(matrix.AddressOfRow(row), line.data(), matrix.row_bytes);
    for (int64_t col = 0; col < cols; ++col) {
      words[transpose ? col * matrix.rows + row : row * cols + col] =
          Widen(type, &line[col * BytesOf(type)]);
    }
  }
  return words;
}

uint32_t FloatPiece(Piece piece, uint32_t word) {
  constexpr float (*kPieces[])(float) = {PieceOf<Piece::kWhole>, PieceOf<Piece::kLeading>,
                                         PieceOf<Piece::kFiniteLeading>, PieceOf<Piece::kSecond>,
                                         PieceOf<Piece::kThird>};
  return BitCast<uint32_t>(kPieces[static_cast<size_t>(piece)](BitCast<float>(word)));
}

// Only the highest byte has a sign.
uint32_t BytePiece(ElementType type, int byte, uint32_t word) {
  return byte + 1 < BytesOf(type) ? word & 0xff : static_cast<int32_t>(word) >> (8 * byte);
}

}  // namespace

VmemReader ReaderOf(const uint8_t* vmem) {
  return [vmem](int64_t address, uint8_t* to, int64_t bytes) {
    std::memcpy(to, vmem + (address - kVmemBase), bytes);
  };
}

void CheckFitsHost(const MatmulDescriptor& matmul) {
  // Rows may overlap, so the size of VMEM does not bound this.
  constexpr int64_t kMaxElements = 1 << 26;
  if (int64_t{matmul.m} * std::max(matmul.k, matmul.n) <= kMaxElements) return;
  throw Fault(fmt::format("matmul m is {}; this MXU takes matrices of at most {} elements",
                          matmul.m, kMaxElements));
}

std::vector<uint32_t> ReadAcc(const MatmulDescriptor& matmul, const VmemReader& read) {
  return ReadMatrix(AccOf(matmul), ElementType::kI32, /*transpose=*/false, read);
}

ArrayOperands::ArrayOperands(const MatmulDescriptor& matmul, const VmemReader& read)
    : matmul_(matmul),
      is_float_(IsFloat(matmul.lhs_type)),
      float_passes_(PassesOf(matmul)),
      lhs_(ReadMatrix(LhsOf(matmul), matmul.lhs_type, matmul.transpose_lhs, read)),
      rhs_(ReadMatrix(RhsOf(matmul), matmul.rhs_type, matmul.transpose_rhs, read)) {
  if (matmul.accumulate) acc_ = ReadAcc(matmul, read);
}

uint32_t ArrayOperands::Activation(int pass, int64_t row, int64_t depth) const {
  if (row >= matmul_.m || depth >= matmul_.k) return 0;
  const uint32_t word = lhs_[row * matmul_.k + depth];
  if (is_float_) return FloatPiece(float_passes_[pass].lhs, word);
  return BytePiece(matmul_.lhs_type, pass % BytesOf(matmul_.lhs_type), word);
}

uint32_t ArrayOperands::Weight(int pass, int64_t depth, int64_t col) const {
  if (depth >= matmul_.k || col >= matmul_.n) return 0;
  const uint32_t word = rhs_[depth * matmul_.n + col];
  if (is_float_) return FloatPiece(float_passes_[pass].rhs, word);
  return BytePiece(matmul_.rhs_type, pass / BytesOf(matmul_.lhs_type), word);
}

int ArrayOperands::ShiftOf(int pass) const {
  return 8 * (pass % BytesOf(matmul_.lhs_type) + pass / BytesOf(matmul_.lhs_type));
}

uint32_t ArrayOperands::MultiplyAdd(uint32_t activation, uint32_t weight, uint32_t sum) const {
  if (!is_float_) return sum + activation * weight;
  return BitCast<uint32_t>(
      std::fma(BitCast<float>(activation), BitCast<float>(weight), BitCast<float>(sum)));
}

uint32_t ArrayOperands::Land(int64_t row, int64_t col, uint32_t sum) const {
  const uint32_t before = acc_.empty() ? 0 : acc_[row * matmul_.n + col];
  if (!is_float_) return before + sum;
  const float total =
      acc_.empty() ? BitCast<float>(sum) : BitCast<float>(before) + BitCast<float>(sum);
  return std::isnan(total) ? kCanonicalNanBits : BitCast<uint32_t>(total);
}

}  // namespace tpuvp
