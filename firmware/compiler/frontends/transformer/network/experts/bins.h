#pragma once

#include "firmware/compiler/frontends/tensor/tensor.h"

namespace tpuvp::compiler::transformer {

// Sorts the choices of tokens into bins, which are runs of the rows of one table.
class Bins {
 public:
  // From each [choice, token]'s bin. One that is not below `count` gets no row.
  Bins(const Tensor& bins, int64_t count);

  // i32[bin]
  Tensor sizes() const;
  // i32[choice, token]: its row, given each bin's first; or -1.
  Tensor RowsFrom(const Tensor& first_rows) const;

 private:
  Tensor IsInBin() const;

  Tensor bins_;
  int64_t count_;
  // [token, bin]: the choices of the tokens up to this one.
  Tensor so_far_;
};

// Lists of `length`: the token of each row, then each of the [choice, token] `entries`. A row that
// no choice has holds zeros.
Tensors ListedByRow(const Tensor& rows, int64_t length, const Tensors& entries);

Tensor RowsAt(const Tensor& table, const Tensor& indices);
// For each token, the sum of its choices' rows of the table.
Tensor SumOfRowsAt(const Tensor& table, const Tensor& rows);

}  // namespace tpuvp::compiler::transformer
