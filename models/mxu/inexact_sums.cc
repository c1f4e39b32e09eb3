#include "models/mxu/inexact_sums.h"

#include <cstdlib>
#include <cstring>

#include "models/arch/isa/matmul_layout.h"
#include "models/arch/timing/matmul_timing.h"
#include "models/mxu/array_operands.h"
#include "models/mxu/matmul.h"

namespace tpuvp {
namespace {

ArithmeticError ErrorOf(uint32_t sum, uint32_t exact) {
  const int64_t error = static_cast<int32_t>(sum - exact);
  ArithmeticError one;
  one.results = 1;
  one.wrong_results = error != 0;
  one.exact_magnitude_sum = std::abs(int64_t{static_cast<int32_t>(exact)});
  one.error_magnitude_sum = one.largest_error = std::abs(error);
  one.error_sum = error;
  return one;
}

}  // namespace

std::vector<BytePass> ReadBytePasses(const MatmulDescriptor& matmul, const uint8_t* vmem) {
  const int64_t m = matmul.m, k = matmul.k, n = matmul.n;
  CheckFitsHost(matmul);
  MatmulDescriptor without_acc = matmul;
  without_acc.accumulate = 0;
  const ArrayOperands operands(without_acc, ReaderOf(vmem));
  std::vector<BytePass> passes;
  for (int index = 0; index < PassCount(matmul); ++index) {
    BytePass& pass = passes.emplace_back();
    pass.shift = operands.ShiftOf(index);
    for (int64_t i = 0; i < m * k; ++i)
      pass.lhs.push_back(operands.Activation(index, i / k, i % k));
    for (int64_t i = 0; i < k * n; ++i) pass.rhs.push_back(operands.Weight(index, i / n, i % n));
  }
  return passes;
}

ArithmeticError LandSums(const MatmulDescriptor& matmul, const std::vector<uint32_t>& sums,
                         uint8_t* vmem) {
  std::vector<uint32_t> words =
      matmul.accumulate ? ReadAcc(matmul, ReaderOf(vmem)) : std::vector<uint32_t>(sums.size());
  Multiply(matmul, vmem);
  const std::vector<uint32_t> exact_words = ReadAcc(matmul, ReaderOf(vmem));

  ArithmeticError error;
  for (size_t i = 0; i < sums.size(); ++i) {
    error += ErrorOf(sums[i], exact_words[i] - words[i]);
    words[i] += sums[i];
  }
  const StoredMatrix acc = AccOf(matmul);
  for (int64_t row = 0; row < acc.rows; ++row) {
    std::memcpy(vmem + (acc.AddressOfRow(row) - kVmemBase), &words[row * matmul.n], acc.row_bytes);
  }
  return error;
}

}  // namespace tpuvp
