#include "firmware/compiler/frontends/transformer/network/experts/bins.h"

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/indexing.h"
#include "firmware/compiler/frontends/tensor/layout.h"
#include "firmware/compiler/frontends/tensor/reduction.h"
#include "firmware/compiler/frontends/transformer/network/operations.h"

namespace tpuvp::compiler::transformer {

Bins::Bins(const Tensor& bins, int64_t count) : bins_(Barrier(bins)), count_(count) {
  so_far_ = Scan({Sum(Convert(IsInBin(), ElementType::kI32), {0})},
                 {Full(bins.builder(), {ElementType::kI32, {}}, 0)}, 0,
                 [](const Tensors& pair) { return Tensors{pair[0] + pair[1]}; })[0];
}

// [choice, token, bin]
Tensor Bins::IsInBin() const {
  const Shape shape = Concatenated(bins_.shape(), {count_});
  return Broadcast(bins_, shape, {0, 1}) == Iota(bins_.builder(), shape, 2);
}

Tensor Bins::sizes() const { return Pick(so_far_, 0, {bins_.size(1) - 1}); }

Tensor Bins::RowsFrom(const Tensor& first_rows) const {
  const Tensor is_in_bin = IsInBin();
  const Tensor ends =
      Broadcast(first_rows, is_in_bin.shape(), {2}) + Broadcast(so_far_, is_in_bin.shape(), {1, 2});
  // [another choice, choice, token]
  const Shape pairs = Concatenated({bins_.size(0)}, bins_.shape());
  const Tensor follows = (Broadcast(bins_, pairs, {0, 2}) == Broadcast(bins_, pairs, {1, 2})) &
                         (Iota(bins_.builder(), pairs, 0) >= Iota(bins_.builder(), pairs, 1));
  const Tensor rows =
      RowSum(Select(is_in_bin, ends, 0)) - Sum(Convert(follows, ElementType::kI32), {0});
  return Barrier(Select(IsBelow(bins_, count_), rows, -1));
}

Tensors ListedByRow(const Tensor& rows, int64_t length, const Tensors& entries) {
  const Tensors updates = Concatenated({Iota(rows.builder(), rows.shape(), 1)}, entries);
  Tensors lists;
  for (const Tensor& update : updates)
    lists.push_back(Full(rows.builder(), {update.element(), {length}}, 0));
  return Scatter(lists, rows, updates, {{}, {0}, {0}, {}, {}, 2}, [](const Tensors& both) {
    return Tensors(both.begin() + both.size() / 2, both.end());
  });
}

Tensor RowsAt(const Tensor& table, const Tensor& indices) {
  Shape sizes = table.shape();
  sizes[0] = 1;
  const int rank = indices.rank();
  return Gather(table, indices, {Range(rank, rank + table.rank() - 1), {0}, {0}, {}, {}, rank},
                sizes);
}

Tensor SumOfRowsAt(const Tensor& table, const Tensor& rows) {
  return Convert(Sum(F32(RowsAt(table, rows)), {0}), table.element());
}

}  // namespace tpuvp::compiler::transformer
