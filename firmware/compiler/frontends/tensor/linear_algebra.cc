#include "firmware/compiler/frontends/tensor/linear_algebra.h"

#include <algorithm>
#include <cmath>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/complex_numbers.h"
#include "firmware/compiler/frontends/tensor/contraction.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/reduction.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler {
namespace {

// Matrices are halved down to diagonal blocks of this side, which is about an MXU's.
constexpr int64_t kBlockSide = 128;

int RowDimension(const Tensor& x) { return x.rank() - 2; }
int ColumnDimension(const Tensor& x) { return x.rank() - 1; }
int64_t RowCount(const Tensor& x) { return x.size(RowDimension(x)); }
Dimensions BatchDimensions(const Tensor& x) { return Range(0, RowDimension(x)); }
Tensor RowNumbers(const Tensor& x) { return Iota(x.builder(), x.shape(), RowDimension(x)); }
Tensor ColumnNumbers(const Tensor& x) { return Iota(x.builder(), x.shape(), ColumnDimension(x)); }

Tensor Transposed(const Tensor& x) {
  return Transpose(x, Concatenated(BatchDimensions(x), {ColumnDimension(x), RowDimension(x)}));
}

Tensor Matmul(const Tensor& a, const Tensor& b) {
  const Dimensions batch = BatchDimensions(a);
  return DotGeneral(a, b,
                    {batch, batch, {ColumnDimension(a)}, {RowDimension(b)}, kFullPrecisionPasses},
                    a.element());
}

// A run of rows or of columns.
struct Span {
  int64_t first;
  int64_t count;

  // The first half ends with a block.
  std::pair<Span, Span> Halves() const {
    const int64_t cut = CeilDiv(count, kBlockSide) / 2 * kBlockSide;
    return {{first, cut}, {first + cut, count - cut}};
  }
};

Tensor Submatrix(const Tensor& x, const Span& rows, const Span& columns) {
  return SliceAlong(SliceAlong(x, RowDimension(x), rows.first, rows.count), ColumnDimension(x),
                    columns.first, columns.count);
}

Tensor InWorkingPrecision(const Tensor& x) {
  x.Require(x.rank() >= 2 && (IsFloat(x.element()) || IsComplex(x.element())),
            "it takes matrices of floats or complex numbers");
  return IsComplex(x.element()) ? x : Convert(x, ElementType::kF32);
}

void RequireSquare(const Tensor& a) {
  a.Require(RowCount(a) == a.size(ColumnDimension(a)), "the matrix must be square");
}

// Solves a x = b by substitution, a block of rows at a time.
class Substitution {
 public:
  Substitution(const Tensor& a, Triangle triangle, bool has_unit_diagonal)
      : a_(a), triangle_(triangle), inverses_(InvertDiagonalBlocks(has_unit_diagonal)) {}

  // `b` has these rows alone, less what the other rows of x give them.
  Tensor Solve(const Span& rows, const Tensor& b) const {
    if (rows.count <= kBlockSide) {
      const Tensor inverse = Pick(inverses_, RowDimension(a_), {rows.first / kBlockSide});
      return Matmul(Submatrix(inverse, {0, rows.count}, {0, rows.count}), b);
    }
    const bool is_lower = triangle_ == Triangle::kLower;
    auto [early, late] = rows.Halves();
    if (!is_lower) std::swap(early, late);
    const auto part_of_b = [&](const Span& part) {
      return SliceAlong(b, RowDimension(b), part.first - rows.first, part.count);
    };
    const Tensor known = Solve(early, part_of_b(early));
    const Tensor rest = Solve(late, part_of_b(late) - Matmul(Submatrix(a_, late, early), known));
    return Concatenate(is_lower ? Tensors{known, rest} : Tensors{rest, known}, RowDimension(b));
  }

 private:
  // [batch..., block, row, column]. If x inverts the diagonal blocks of side s, and c is what joins
  // each pair of them, x - x c x inverts those of side 2s.
  Tensor InvertDiagonalBlocks(bool has_unit_diagonal) const {
    GraphBuilder& builder = a_.builder();
    const int64_t n = RowCount(a_);
    const int64_t side = std::min(n, kBlockSide);
    const int block = RowDimension(a_);
    std::vector<Padding> padding(a_.rank());
    padding[block].high = padding[block + 1].high = RoundUp(n, side) - n;
    Positions positions = SamePositions(block);
    for (const int within : {block + 1, block + 2})
      positions.push_back({0, {{block, side}, {within, 1}}, {}});
    const Shape shape =
        Concatenated(SizesOf(a_.shape(), BatchDimensions(a_)), {CeilDiv(n, side), side, side});
    const Tensor blocks =
        View(Pad(a_, Full(builder, {a_.element(), {}}, 0), padding), shape, positions);

    const Tensor row = RowNumbers(blocks);
    const Tensor column = ColumnNumbers(blocks);
    const Tensor is_padding = Iota(builder, shape, block) * side + row >= n;
    const Tensor diagonal =
        has_unit_diagonal ? FullLike(blocks, 1) : Select(is_padding, 1, 1 / blocks);
    const Tensor in_triangle = triangle_ == Triangle::kLower ? row > column : row < column;
    Tensor inverse = Select(row == column, diagonal, 0);
    for (int bit = 0; int64_t{1} << bit < side; ++bit) {
      const Tensor joins = in_triangle & (((row ^ column) >> bit) == 1);
      inverse = inverse - Matmul(Matmul(inverse, Select(joins, blocks, 0)), inverse);
    }
    return inverse;
  }

  Tensor a_;
  Triangle triangle_;
  Tensor inverses_;
};

// Each step finishes a row, and takes its outer product from the rows below.
Tensor CholeskyByRows(const Tensor& a) {
  const Dimensions batch = BatchDimensions(a);
  const auto finish_row = [&](const Tensor& step, const Tensors& carries) {
    const Position here{0, {}, step.value()};
    const Tensor old = Pick(carries[0], RowDimension(a), here);
    const Tensor scale =
        Lane("v.rsqrt", ElementType::kF32, {RealPart(Pick(old, RowDimension(a), here))});
    const Tensor row = Barrier(old * Broadcast(Convert(scale, a.element()), old.shape(), batch));
    const Tensor across = Broadcast(row, a.shape(), Concatenated(batch, {ColumnDimension(a)}));
    const Tensor down =
        Broadcast(Conjugate(row), a.shape(), Concatenated(batch, {RowDimension(a)}));
    const Tensor current = Broadcast(step, a.shape());
    const Tensor others = Select(RowNumbers(a) > current, carries[0] - down * across, carries[0]);
    return Tensors{Select(RowNumbers(a) == current, across, others)};
  };
  return Repeat(RowCount(a), {a}, finish_row)[0];
}

// The upper factor, whose rows are contiguous. Its other triangle holds anything.
Tensor UpperFactor(const Tensor& a) {
  if (RowCount(a) <= kBlockSide) return CholeskyByRows(a);
  const auto [top, bottom] = Span{0, RowCount(a)}.Halves();
  const Tensor first = UpperFactor(Submatrix(a, top, top));
  const Tensor right =
      Substitution(Conjugate(Transposed(first)), Triangle::kLower, /*has_unit_diagonal=*/false)
          .Solve(top, Submatrix(a, top, bottom));
  const Tensor second =
      UpperFactor(Submatrix(a, bottom, bottom) - Matmul(Conjugate(Transposed(right)), right));
  const auto placed = [&](const Tensor& whole, const Tensor& part, int64_t row, int64_t column) {
    Positions positions = SamePositions(a.rank());
    positions[RowDimension(a)].offset = row;
    positions[ColumnDimension(a)].offset = column;
    return Update(whole, part, positions);
  };
  const Tensor upper_rows = placed(placed(FullLike(a, 0), first, 0, 0), right, 0, top.count);
  return placed(upper_rows, second, top.count, top.count);
}

}  // namespace

Tensor TriangularSolve(const Tensor& a, const Tensor& b, const TriangularSystem& system) {
  using Operator = TriangularSystem::Operator;
  Tensor matrix = InWorkingPrecision(a);
  RequireSquare(a);
  // x op(a) = b is op(a)^T x^T = b^T.
  const bool on_right = system.side == TriangularSystem::Side::kRight;
  const Tensor given = on_right ? Transposed(InWorkingPrecision(b)) : InWorkingPrecision(b);
  a.Require(a.element() == b.element() && a.rank() == b.rank() &&
                SizesOf(a.shape(), Range(0, a.rank() - 1)) ==
                    SizesOf(given.shape(), Range(0, a.rank() - 1)),
            "the operands' types, batches or sizes do not match");
  if (b.empty()) return b;
  const bool transposes = on_right != (system.of_a != Operator::kPlain);
  if (transposes) matrix = Transposed(matrix);
  if (system.of_a == Operator::kAdjoint) matrix = Conjugate(matrix);
  const Triangle triangle =
      transposes == (system.triangle == Triangle::kLower) ? Triangle::kUpper : Triangle::kLower;
  const Tensor x =
      Substitution(matrix, triangle, system.has_unit_diagonal).Solve({0, RowCount(a)}, given);
  return Convert(on_right ? Transposed(x) : x, b.element());
}

Tensor Cholesky(const Tensor& a, Triangle triangle) {
  const Tensor matrix = InWorkingPrecision(a);
  RequireSquare(a);
  if (a.empty()) return a;
  const auto oriented = [&](const Tensor& x) {
    return triangle == Triangle::kLower ? Transposed(x) : x;
  };
  const Tensor factor = UpperFactor(oriented(matrix));
  // A pivot that is not positive leaves NaN in all that follows it.
  const int64_t last = RowCount(a) - 1;
  const Tensor corner =
      RealPart(Pick(Pick(factor, ColumnDimension(a), {last}), RowDimension(a), {last}));
  const Tensor is_definite = Broadcast(corner > 0, a.shape(), BatchDimensions(a));
  const Tensor upper =
      Select(RowNumbers(a) <= ColumnNumbers(a), Select(is_definite, factor, NAN), 0);
  return Convert(oriented(upper), a.element());
}

}  // namespace tpuvp::compiler
