// Matmuls of floats and of quantised integers.

#include <algorithm>
#include <cctype>

#include "firmware/compiler/frontends/onnx/operands.h"
#include "firmware/compiler/frontends/onnx/quantization.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/einsum.h"
#include "firmware/compiler/frontends/tensor/layout.h"
#include "firmware/compiler/ir/graph/graph_text.h"

namespace tpuvp::compiler::onnx {
namespace {

constexpr size_t kMaxEinsumInputs = 64;

// The dimension that a matmul sums along, in its right operand.
int DepthAxis(const Tensor& rhs) { return std::max(rhs.rank() - 2, 0); }

// NumPy's matmul, but a vector counts as a row on the left and a column on the right.
Tensor AsLeftMatrix(const Tensor& x) { return x.rank() == 1 ? WithUnitAxis(x, 0) : x; }
Tensor AsRightMatrix(const Tensor& x) { return x.rank() == 1 ? WithUnitAxis(x, 1) : x; }

void RequireFactors(const Tensor& a, const Tensor& b) {
  if (a.rank() > 0 && b.rank() > 0 && a.shape().back() == b.size(DepthAxis(b))) return;
  a.builder().Fail("cannot multiply " + TypeText(a.type()) + " by " + TypeText(b.type()));
}

Tensor MatrixProduct(const Tensor& a, const Tensor& b, ElementType result) {
  const int passes = a.builder().limits().f32_passes;
  if (a.shape().back() != 1) return Einsum("...mk,...kn->...mn", {a, b}, result, passes);
  // An outer product, such as positions by frequencies, has no sums and need not round to bf16.
  return Einsum("...m,...n->...mn", {Pick(a, a.rank() - 1, {}), Pick(b, b.rank() - 2, {})}, result,
                passes);
}

// Drops the dimensions that the operands' vectors were given.
Tensor ForVectors(const Tensor& product, const Tensor& a, const Tensor& b) {
  Shape shape = product.shape();
  if (a.rank() == 1) shape.erase(shape.end() - 2);
  if (b.rank() == 1) shape.pop_back();
  return Reshape(product, shape);
}

// sum (a - za)(b - zb) = sum ab - zb sum a - za sum (b - zb), so the MXUs see the bytes as they
// are.
Tensor IntegerProduct(const Quantized& lhs, const Quantized& rhs) {
  RequireFactors(lhs.values, rhs.values);
  lhs.values.Require(SumsAsIntegers(&lhs, {lhs.values.rank() - 1}) &&
                         SumsAsIntegers(&rhs, {DepthAxis(rhs.values)}),
                     "it takes 8-bit integers whose scales are the same along the summed axis");
  const auto widened = [](const Tensor& x) { return Convert(x, ElementType::kI32); };
  const Tensor a = AsLeftMatrix(lhs.values);
  const Tensor b = AsRightMatrix(rhs.values);
  const Tensor zero_of_b = widened(AsRightMatrix(rhs.zero_point));
  Tensor sums = MatrixProduct(a, b, ElementType::kI32);
  if (!IsZero(zero_of_b)) {
    sums = Zip(operator-, sums, Zip(operator*, zero_of_b, SumKeeping(widened(a), {a.rank() - 1})));
  }
  if (!IsZero(lhs.zero_point)) {
    const Tensor columns = SumKeeping(Zip(operator-, widened(b), zero_of_b), {b.rank() - 2});
    sums = Zip(operator-, sums, Zip(operator*, widened(AsLeftMatrix(lhs.zero_point)), columns));
  }
  return sums;
}

Tensor DequantizedProduct(const Quantized& lhs, const Quantized& rhs) {
  const Tensor sums = IntegerProduct(lhs, rhs);
  return ForVectors(Rescaled(sums, AsLeftMatrix(lhs.scale), AsRightMatrix(rhs.scale)), lhs.values,
                    rhs.values);
}

Tensor Multiplied(const Call& call, const Binding& lhs, const Binding& rhs) {
  const Tensors x = Unified(call, {call.TensorIn(lhs), call.TensorIn(rhs)});
  RequireFactors(x[0], x[1]);
  if (SumsAsIntegers(lhs.quantized.get(), {x[0].rank() - 1}) &&
      SumsAsIntegers(rhs.quantized.get(), {DepthAxis(x[1])})) {
    return Relabel(DequantizedProduct(*lhs.quantized, *rhs.quantized), x[0].element());
  }
  return ForVectors(MatrixProduct(AsLeftMatrix(x[0]), AsRightMatrix(x[1]), x[0].element()), x[0],
                    x[1]);
}

Bindings GemmRule(const Call& call) {
  call.Require(call[0].rank() == 2 && call[1].rank() == 2, "A and B must be matrices");
  const auto factor = [&](size_t input, std::string_view transposes) {
    return call.Flag(transposes) ? Transposed(call.Input(input), {1, 0}) : call.Input(input);
  };
  const auto times = [&](const Tensor& x, std::string_view name) {
    const double number = call.Float(name, 1);
    call.Require(number == 1 || IsFloat(x.element()), "alpha and beta must be 1 for integers");
    return number == 1 ? x : x * number;
  };
  const Tensor product = times(Multiplied(call, factor(0, "transA"), factor(1, "transB")), "alpha");
  if (!call.Has(2) || call.Float("beta", 1) == 0) return {product};
  const Tensors terms = Unified(call, {product, Spread(call[2], product.shape())});
  return {terms[0] + times(terms[1], "beta")};
}

Bindings MatMulIntegerRule(const Call& call) {
  const Quantized lhs = QuantizedOf(call, call[0], {std::nullopt, 2, call[0].rank() - 2});
  const Quantized rhs = QuantizedOf(call, call[1], {std::nullopt, 3, call[1].rank() - 1});
  return {ForVectors(IntegerProduct(lhs, rhs), call[0], call[1])};
}

Bindings QLinearMatMulRule(const Call& call) {
  const Quantized lhs = QuantizedOf(call, call[0], {1, 2, call[0].rank() - 2});
  const Quantized rhs = QuantizedOf(call, call[3], {4, 5, call[3].rank() - 1});
  return {Requantized(call, DequantizedProduct(lhs, rhs), 6, 7)};
}

// The labels of two terms that `later` still names, after an ellipsis if they have one.
std::string LabelsStillNeeded(const std::string& pair, const std::string& later) {
  std::string labels = pair.find('.') != std::string::npos ? "..." : "";
  for (const char label : pair) {
    const bool is_new = std::isalpha(static_cast<unsigned char>(label)) != 0 &&
                        labels.find(label) == std::string::npos;
    if (is_new && later.find(label) != std::string::npos) labels += label;
  }
  return labels;
}

// More than two inputs are contracted from the left.
Bindings EinsumRule(const Call& call) {
  Tensors x = Unified(call, call.AllTensors());
  std::string equation(call.Get("equation", AttributeProto::Type::kString).strings[0]);
  const ElementType element = x[0].element();
  call.Require(x.size() <= 2 || equation.find("->") != std::string::npos,
               "with more than two inputs, write the equation's result after ->");
  for (; x.size() > 2; x.erase(x.begin())) {
    const size_t end = equation.find(',', equation.find(',') + 1);
    call.Require(end != std::string::npos, "the equation needs a term for each input");
    const std::string pair = equation.substr(0, end);
    const std::string labels = LabelsStillNeeded(pair, equation.substr(end));
    x[1] = Einsum(pair + "->" + labels, {x[0], x[1]}, element, call.f32_passes());
    equation.replace(0, end, labels);
  }
  return {Einsum(equation, x, element, call.f32_passes())};
}

}  // namespace

Rules MatmulRules() {
  return {
      {"MatMul", 2, [](const Call& c) { return Bindings{Multiplied(c, c.Input(0), c.Input(1))}; }},
      {"Gemm", 3, GemmRule, "alpha beta transA transB"},
      {"MatMulInteger", 4, MatMulIntegerRule},
      {"QLinearMatMul", 8, QLinearMatMulRule},
      {"Einsum", kMaxEinsumInputs, EinsumRule, "equation"},
  };
}

}  // namespace tpuvp::compiler::onnx
