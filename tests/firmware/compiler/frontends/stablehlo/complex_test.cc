// Complex arithmetic, Fourier transforms and linear algebra, against the host in double precision.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <complex>
#include <random>

#include "tests/firmware/compiler/frontends/stablehlo/simulated_operation.h"

namespace tpuvp::compiler {
namespace {

using Number = std::complex<double>;
using Numbers = std::vector<Number>;

std::string ComplexText(const Numbers& numbers, const std::string& shape) {
  std::vector<std::string> items;
  for (const Number z : numbers) items.push_back(fmt::format("({:e}, {:e})", z.real(), z.imag()));
  return fmt::format("[{}] : {}xcomplex<f32>", fmt::join(items, ", "), shape);
}

std::string RealText(const Numbers& numbers, const std::string& shape) {
  std::vector<double> parts;
  for (const Number z : numbers) parts.push_back(z.real());
  return fmt::format("[{:e}] : {}xf32", fmt::join(parts, ", "), shape);
}

Numbers RandomNumbers(size_t count, double scale = 1) {
  std::mt19937 random(count);
  const auto part = [&] { return (static_cast<int>(random() % 2001) - 1000) / 1000.0 * scale; };
  Numbers numbers(count);
  for (Number& z : numbers) z = {part(), part()};
  return numbers;
}

// Along the dimension of this length, whose positions are `stride` apart.
Numbers NaiveDft(const Numbers& x, size_t length, size_t stride, double sign) {
  Numbers roots;
  for (size_t j = 0; j < length; ++j)
    roots.push_back(std::polar(1.0, sign * 2 * M_PI * j / length));
  Numbers spectrum(x.size());
  for (size_t i = 0; i < x.size(); ++i) {
    const size_t k = i / stride % length;
    for (size_t j = 0; j < length; ++j)
      spectrum[i] += x[i + (j - k) * stride] * roots[j * k % length];
  }
  return spectrum;
}

struct Matrix {
  size_t rows;
  size_t columns;
  Numbers elements = RandomNumbers(rows * columns);

  Number& At(size_t row, size_t column) { return elements[row * columns + column]; }
  Number At(size_t row, size_t column) const { return elements[row * columns + column]; }
  std::string Text() const { return ComplexText(elements, fmt::format("{}x{}", rows, columns)); }

  template <typename Element>
  static Matrix Of(size_t rows, size_t columns, Element element) {
    Matrix result{rows, columns};
    for (size_t i = 0; i < rows * columns; ++i)
      result.elements[i] = element(i / columns, i % columns);
    return result;
  }
  Matrix Transposed() const {
    return Of(columns, rows, [&](size_t i, size_t j) { return At(j, i); });
  }
  Matrix Adjoint() const {
    return Of(columns, rows, [&](size_t i, size_t j) { return std::conj(At(j, i)); });
  }
  Matrix operator*(const Matrix& other) const {
    return Of(rows, other.columns, [&](size_t i, size_t j) {
      Number sum;
      for (size_t k = 0; k < columns; ++k) sum += At(i, k) * other.At(k, j);
      return sum;
    });
  }
  // With NaN where this lower triangular matrix has its zeros.
  Matrix BelowNans() const {
    return Of(rows, columns, [&](size_t i, size_t j) { return j > i ? Number(NAN) : At(i, j); });
  }
};

Matrix WellConditionedLower(size_t n, double diagonal) {
  const Matrix random{n, n};
  return Matrix::Of(n, n, [&](size_t i, size_t j) {
    return i == j ? diagonal : j < i ? random.At(i, j) / std::sqrt(4.0 * n) : 0;
  });
}

TEST(ComplexNumbers, FunctionsMatchTheHostsLibrary) {
  Numbers points = RandomNumbers(12, 3);
  points.insert(points.end(), {{-4, 0}, {0, -2}, {1e-3, 1e-4}});
  const Numbers others(points.rbegin(), points.rend());
  using Z = Number;
  const std::pair<const char*, Z (*)(Z, Z)> functions[] = {
      {"add %0, %1", [](Z a, Z b) { return a + b; }},
      {"multiply %0, %1", [](Z a, Z b) { return a * b; }},
      {"divide %0, %1", [](Z a, Z b) { return a / b; }},
      {"power %0, %1", [](Z a, Z b) { return std::pow(a, b); }},
      {"exponential %0", [](Z a, Z) { return std::exp(a); }},
      {"exponential_minus_one %0", [](Z a, Z) { return std::exp(a) - 1.0; }},
      {"log %0", [](Z a, Z) { return std::log(a); }},
      {"log_plus_one %0", [](Z a, Z) { return std::log(a + 1.0); }},
      {"sqrt %0", [](Z a, Z) { return std::sqrt(a); }},
      {"rsqrt %0", [](Z a, Z) { return 1.0 / std::sqrt(a); }},
      {"sine %0", [](Z a, Z) { return std::sin(a); }},
      {"cosine %0", [](Z a, Z) { return std::cos(a); }},
      {"tan %0", [](Z a, Z) { return std::tan(a); }},
      {"tanh %0", [](Z a, Z) { return std::tanh(a); }},
      {"sign %0", [](Z a, Z) { return a / std::abs(a); }},
  };
  for (const auto& [operation, function] : functions) {
    Numbers expected;
    for (size_t i = 0; i < points.size(); ++i) expected.push_back(function(points[i], others[i]));
    std::vector<std::string> arguments = {ComplexText(points, "15"), ComplexText(others, "15")};
    if (std::string_view(operation).back() == '0') arguments.pop_back();
    Check({{std::string("stablehlo.") + operation, arguments, {ComplexText(expected, "15")}}},
          {1e-4, 2e-6});
  }
  const std::string pair = "[(3.0e30, -4.0e30), (1.0, 2.0)] : 2xcomplex<f32>";
  Check({{"stablehlo.abs %0", {pair}, {"[5.0e30, 2.236068] : 2xf32"}},
         {"stablehlo.imag %0", {pair}, {"[-4.0e30, 2.0] : 2xf32"}},
         {"stablehlo.reduce(%0 init: %1) applies stablehlo.add across dimensions = [0]",
          {pair, "(1.0e30, 0.0) : complex<f32>"},
          {"(4.0e30, -4.0e30) : complex<f32>"}}});
}

// One matrix, two stages, a large prime factor, and a chirp.
TEST(Fourier, TransformsOfEveryKindOfLength) {
  for (const size_t n : {1, 12, 1024, 262, 2053}) {
    const std::string shape = fmt::format("2x{}", n);
    const Numbers signal = RandomNumbers(2 * n);
    const std::string spectrum = ComplexText(NaiveDft(signal, n, 1, -1), shape);
    Check({{fmt::format("stablehlo.fft %0, type = FFT, length = [{}]", n),
            {ComplexText(signal, shape)},
            {spectrum}},
           {fmt::format("stablehlo.fft %0, type = IFFT, length = [{}]", n),
            {spectrum},
            {ComplexText(signal, shape)}}},
          {1e-5, 2e-4});
  }
}

TEST(Fourier, RealTransformsOfTwoDimensions) {
  for (const size_t n : {7, 300}) {
    Numbers signal = RandomNumbers(6 * n);
    for (Number& z : signal) z = z.real();
    const Numbers whole = NaiveDft(NaiveDft(signal, n, 1, -1), 6, n, -1);
    Numbers half;
    for (size_t i = 0; i < whole.size(); ++i) {
      if (i % n <= n / 2) half.push_back(whole[i]);
    }
    const std::string real = RealText(signal, fmt::format("6x{}", n));
    const std::string spectrum = ComplexText(half, fmt::format("6x{}", n / 2 + 1));
    Check(
        {{fmt::format("stablehlo.fft %0, type = RFFT, length = [6, {}]", n), {real}, {spectrum}},
         {fmt::format("stablehlo.fft %0, type = IRFFT, length = [6, {}]", n), {spectrum}, {real}}},
        {1e-5, 1e-4});
  }
}

TEST(LinearAlgebra, TriangularSolvesReadOnlyTheirTriangle) {
  const auto solve = [](const char* flags, const char* transposition) {
    return fmt::format(
        "\"stablehlo.triangular_solve\"(%0, %1) {{{}, transpose_a = #stablehlo<transpose {}>}}",
        flags, transposition);
  };
  for (const size_t n : {5, 150}) {
    const Matrix lower = WellConditionedLower(n, 2);
    const Matrix unit = WellConditionedLower(n, 1);
    const Matrix x{n, 3};
    const Matrix row{3, n};
    const Matrix a = lower.BelowNans();
    Check({{solve("left_side = true, lower = true, unit_diagonal = false", "NO_TRANSPOSE"),
            {a.Text(), (lower * x).Text()},
            {x.Text()}},
           {solve("left_side = true, lower = true, unit_diagonal = true", "ADJOINT"),
            {a.Text(), (unit.Adjoint() * x).Text()},
            {x.Text()}},
           {solve("left_side = false, lower = false, unit_diagonal = false", "TRANSPOSE"),
            {a.Transposed().Text(), (row * lower).Text()},
            {row.Text()}}},
          {1e-5, 1e-5});
  }
}

TEST(LinearAlgebra, CholeskyFactorsOrGivesNan) {
  const Matrix lower = WellConditionedLower(140, 2);
  Check(
      {{"stablehlo.cholesky %0, lower = true",
        {(lower * lower.Adjoint()).BelowNans().Text()},
        {lower.Text()}},
       {"stablehlo.cholesky %0",
        {"[[[4.0, 2.0], [99.0, 10.0]], [[1.0, 2.0], [2.0, 1.0]]] : 2x2x2xf32"},
        {"[[[2.0, 1.0], [0.0, 3.0]], [[0x7FC00000, 0x7FC00000], [0.0, 0x7FC00000]]] : 2x2x2xf32"}}},
      {1e-5, 1e-5});
}

}  // namespace
}  // namespace tpuvp::compiler
