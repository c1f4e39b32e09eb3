#include "platform/run/scenario/result_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "support/input_error.h"

namespace tpuvp {
namespace {

constexpr double kOperationBudget = 5e8;
constexpr double kFewestSampledRows = 16;

}  // namespace

ResultCheck::ResultCheck(const ExpectedResult& expected, const TensorDeclaration& declared,
                         const NamedTensors& arguments)
    : expected_(expected) {
  if (expected.values) {
    // Rounding the expected values to 16 bits would eat into the tolerance.
    values_ =
        expected.values->Load(declared, IsFloat(declared.type) ? ElementType::kF32 : declared.type);
    return;
  }
  try {
    reference_ = Broadcast(ParseReference(expected.reference, arguments), declared.shape);
  } catch (const InputError& error) {
    throw InputError(expected.place,
                     fmt::format("the reference of '{}': {}", name(), error.what()));
  }
}

Verdict ResultCheck::Judge(const Tensor& result) const {
  const LazyTensor layout = {result.shape};
  const int64_t columns = layout.column_count();
  const std::vector<int64_t> rows = RowsToCheck(layout.row_count());
  int64_t wrong = 0;
  std::string first_wrong;
  for (const int64_t row : rows) {
    const LazyTensor::Row computed = reference_ ? reference_->row(row) : LazyTensor::Row();
    for (int64_t column = 0, index = row * columns; column < columns; ++column, ++index) {
      const Number value = result.At(index);
      const Number expected = reference_ ? computed[column] : values_.At(index);
      if (IsClose(value, expected) || wrong++ > 0) continue;
      first_wrong = fmt::format("{}{} is {}, expected {}", name(), IndexText(result.shape, index),
                                NumberText(value), NumberText(expected));
    }
  }
  if (wrong > 0) {
    return {expected_.place, /*holds=*/false,
            fmt::format("{} {}; {} of {} checked elements differ", first_wrong, Tolerance(), wrong,
                        rows.size() * columns)};
  }
  std::string text = fmt::format(
      "{} = {} {}", name(), reference_ ? expected_.reference : "the expected values", Tolerance());
  if (static_cast<int64_t>(rows.size()) < layout.row_count()) {
    text += fmt::format(", in {} of {} rows", rows.size(), layout.row_count());
  }
  return {expected_.place, /*holds=*/true, text};
}

std::vector<int64_t> ResultCheck::RowsToCheck(int64_t row_count) const {
  const double affordable =
      reference_ ? kOperationBudget / std::max(1.0, reference_->operations_a_row) : row_count;
  const int64_t count = std::min<double>(row_count, std::max(affordable, kFewestSampledRows));
  // A fixed step could fall in with the tiling, and meet the same row of every tile.
  std::mt19937_64 engine;
  std::vector<int64_t> rows(count);
  const auto start = [&](int64_t stretch) -> int64_t {
    return static_cast<Number>(stretch) * row_count / count;
  };
  for (int64_t i = 1; i < count; ++i) {
    rows[i] = i == count - 1 ? row_count - 1 : start(i) + engine() % (start(i + 1) - start(i));
  }
  return rows;
}

bool ResultCheck::IsClose(Number value, Number expected) const {
  if (value == expected || (std::isnan(value) && std::isnan(expected))) return true;
  return std::isfinite(expected) &&
         std::abs(value - expected) <= expected_.atol + expected_.rtol * std::abs(expected);
}

std::string ResultCheck::Tolerance() const {
  if (expected_.rtol == 0 && expected_.atol == 0) return "exactly";
  return fmt::format("within rtol {} and atol {}", expected_.rtol, expected_.atol);
}

}  // namespace tpuvp
