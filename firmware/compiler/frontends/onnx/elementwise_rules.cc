// Operators that treat each position alike.

#include <algorithm>
#include <cmath>

#include "firmware/compiler/frontends/onnx/operands.h"
#include "firmware/compiler/frontends/onnx/quantization.h"
#include "firmware/compiler/frontends/onnx/stored_tensors.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/functions.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler::onnx {
namespace {

using UnaryFunction = Tensor (*)(const Tensor&);
using Activation = Tensor (*)(const Call&, const Tensor&);

Tensor Instruction(std::string_view mnemonic, const Tensor& x) {
  return Lane(mnemonic, x.element(), {x});
}

Bindings OnFirst(const Call& call, const std::function<Tensor(const Tensor&)>& function) {
  return {Elementwise({call[0]}, [&](const Tensors& x) { return function(x[0]); })};
}

Rule Unary(std::string_view name, UnaryFunction function) {
  return {name, 1, [=](const Call& call) { return OnFirst(call, function); }};
}

// Of any number of inputs, from the left.
Tensor Chain(const Call& call, Operator function) {
  const Tensors operands = Unified(call, call.AllTensors());
  Tensor result = operands[0];
  for (size_t i = 1; i < operands.size(); ++i) result = Zip(function, result, operands[i]);
  return result;
}

Rule Variadic(std::string_view name, Operator function) {
  return {name, kAnyInputCount, [=](const Call& call) { return Bindings{Chain(call, function)}; }};
}

Bindings OnPair(const Call& call, Operator function) {
  const Tensors x = Unified(call, {call[0], call[1]});
  return {Zip(function, x[0], x[1])};
}

Rule Binary(std::string_view name, Operator function) {
  return {name, 2, [=](const Call& call) { return OnPair(call, function); }};
}

// A function of floats, computed in f32.
Bindings InF32(const Call& call, const std::function<Tensor(const Tensor&)>& function) {
  return OnFirst(call, [&](const Tensor& x) { return Relabel(function(AsF32(x)), x.element()); });
}

Rule Smooth(std::string_view name, UnaryFunction function) {
  return {name, 1, [=](const Call& call) { return InF32(call, function); }};
}

Rule Smooth(std::string_view name, std::string_view mnemonic) {
  return {name, 1, [=](const Call& call) {
            return InF32(call, [&](const Tensor& x) { return Instruction(mnemonic, x); });
          }};
}

Rule Smooth(std::string_view name, Activation function, std::string_view attributes) {
  const auto lower = [=](const Call& call) {
    return InF32(call, [&](const Tensor& x) { return function(call, x); });
  };
  return {name, 1, lower, attributes};
}

// For functions with steps, where excess precision could put the operand on the other side.
Rule Stepped(std::string_view name, std::string_view mnemonic) {
  return {name, 1, [=](const Call& call) {
            call.Real(0);
            return OnFirst(call,
                           [&](const Tensor& x) { return Instruction(mnemonic, Rounded(x)); });
          }};
}

Tensor Softplus(const Tensor& x) {
  return Maximum(x, 0) + Instruction("v.log1p", Instruction("v.exp", -Abs(x)));
}

Tensor Elu(const Tensor& x, double alpha) {
  return Select(x < 0, alpha * Instruction("v.expm1", x), x);
}

Tensor Selu(const Call& call, const Tensor& x) {
  return call.Float("gamma", 1.05070102214813232) *
         Elu(x, call.Float("alpha", 1.67326319217681885));
}

Tensor Celu(const Call& call, const Tensor& x) {
  const double alpha = call.Float("alpha", 1);
  return Select(x < 0, alpha * Instruction("v.expm1", x / alpha), x);
}

Tensor Gelu(const Call& call, const Tensor& x) {
  if (call.Choice("approximate", {"none", "tanh"}) == "none") {
    return 0.5 * x * Instruction("v.erfc", x * -M_SQRT1_2);
  }
  return 0.5 * x * (1 + Instruction("v.tanh", std::sqrt(M_2_PI) * (x + 0.044715 * (x * x * x))));
}

Tensor HardSigmoid(const Call& call, const Tensor& x) {
  return Clamp(0, x * call.Float("alpha", 0.2) + call.Float("beta", 0.5), 1);
}

Tensor Shrink(const Call& call, const Tensor& x) {
  const double edge = call.Float("lambd", 0.5);
  const double bias = call.Float("bias", 0);
  return Select(x < -edge, x + bias, Select(x > edge, x - bias, 0));
}

// With the sign of the divisor.
Tensor FlooredRemainder(const Operand& a, const Operand& b) {
  const Tensor divisor = b.Beside(a);
  const Tensor rest = a % b;
  return Select((rest != 0) & ((rest < 0) != (divisor < 0)), rest + divisor, rest);
}

Tensor PowerOf(const Tensors& x) {
  const ElementType element = x[0].element();
  if (!IsFloat(element) && !IsFloat(x[1].element())) {
    return IntegerPower(x[0], Convert(x[1], element));
  }
  const Tensor base = IsFloat(element) ? AsF32(x[0]) : Convert(x[0], ElementType::kF32);
  const Tensor exponent = Convert(x[1], ElementType::kF32);
  // The cube of GELU's approximation.
  const bool cubes = SplatBits(exponent.value()) == BitCast<uint32_t>(3.0F);
  const Tensor power = cubes ? base * base * base : Power(base, exponent);
  if (IsFloat(element)) return Relabel(power, element);
  // Cutting off the fraction would turn the least error into a whole one.
  const Tensor is_natural = (exponent >= 0) & (exponent == Instruction("v.floor", exponent));
  return Select(is_natural, IntegerPower(x[0], Convert(exponent, element)),
                Convert(power, element));
}

Bindings ClipRule(const Call& call) {
  Tensor x = call[0];
  for (const size_t bound : {1, 2}) {
    const auto* attribute = call.Find(bound == 1 ? "min" : "max", AttributeProto::Type::kFloat);
    if (attribute == nullptr && !call.Has(bound)) continue;
    const Tensor limit =
        attribute != nullptr ? ScalarOf(call.Real(0), attribute->floats[0]) : call.Scalar(bound);
    const Tensors pair = Unified(call, {x, limit});
    x = Zip(bound == 1 ? Maximum : Minimum, pair[0], pair[1]);
  }
  return {x};
}

Bindings WhereRule(const Call& call) {
  return {Elementwise(Concatenated({call[0]}, Unified(call, {call[1], call[2]})),
                      [](const Tensors& x) { return Select(x[0], x[1], x[2]); })};
}

Bindings PreluRule(const Call& call) {
  return {Elementwise(Unified(call, {call[0], Spread(call[1], call[0].shape())}),
                      [](const Tensors& x) { return Select(x[0] < 0, x[0] * x[1], x[0]); })};
}

Bindings MeanRule(const Call& call) {
  const Tensor count = ScalarOf(call.Real(0), call.inputs().size());
  const Tensors pair = Unified(call, {Chain(call, operator+), count});
  return {Zip(operator/, pair[0], pair[1])};
}

Bindings IsInfRule(const Call& call) {
  call.Real(0);
  return OnFirst(call, [&](const Tensor& x) {
    const Tensor real = AsF32(Rounded(x));
    Tensor found = Full(call.builder(), {ElementType::kI1, x.shape()}, 0);
    if (call.Integer("detect_negative", 1) != 0) found = found | (real == -INFINITY);
    if (call.Integer("detect_positive", 1) != 0) found = found | (real == INFINITY);
    return found;
  });
}

Bindings CastTo(const Call& call, ElementType element) {
  // Exporters write Python's numbers as doubles, and then cast them.
  const bool from_double = call.Input(0).unsupported_type == kDoubleDataType &&
                           (IsFloat(element) || element == ElementType::kI1);
  const Tensor& x = from_double ? *call.Input(0).tensor : call[0];
  // Both stand for the model's f32. What has stayed f32 narrows when it meets bf16.
  const auto is_model_float = [](ElementType type) {
    return type == ElementType::kF32 || type == ElementType::kBf16;
  };
  if (call.as_bf16() && is_model_float(x.element()) && is_model_float(element)) return {x};
  const bool saturates = IsFp8(element) && call.Integer("saturate", 1) != 0;
  return {Elementwise({x}, [&](const Tensors& from) {
    if (saturates) return Saturated(Convert(from[0], ElementType::kF32), element);
    return Convert(IsFloat(element) ? Rounded(from[0]) : from[0], element);
  })};
}

Bindings DropoutRule(const Call& call) {
  const auto is_zero = [&](size_t input) {
    return call.Has(input) && call.known().Reals(call.Scalar(input)) == std::vector<double>{0};
  };
  call.Require(!call.Has(2) || is_zero(2) || is_zero(1),
               "it draws random numbers in training mode; export the model after model.eval()");
  const ElementType mask = call.opset() < 10 ? call[0].element() : ElementType::kI1;
  return {call.Input(0), Full(call.builder(), {mask, call[0].shape()}, 1)};
}

}  // namespace

Rules ElementwiseRules() {
  using C = const Call&;
  using T = const Tensor&;
  return {
      Binary("Add", operator+),
      Binary("Sub", operator-),
      Binary("Mul", operator*),
      Binary("Div", operator/),
      Binary("And", operator&),
      Binary("Or", operator|),
      Binary("Xor", operator^),
      Binary("BitwiseAnd", operator&),
      Binary("BitwiseOr", operator|),
      Binary("BitwiseXor", operator^),
      Binary("Equal", operator==),
      Binary("Less", operator<),
      Binary("LessOrEqual", operator<=),
      Binary("Greater", operator>),
      Binary("GreaterOrEqual", operator>=),
      Variadic("Sum", operator+),
      Variadic("Min", Minimum),
      Variadic("Max", Maximum),
      Unary("Neg", operator-),
      Unary("Not", operator~),
      Unary("BitwiseNot", operator~),
      Unary("Abs", Abs),
      Unary("Sign", Sign),
      Unary("Relu", [](T x) { return Maximum(x, 0); }),
      Unary("IsNaN", [](T x) { return x != x; }),  // NOLINT(misc-redundant-expression)
      Stepped("Floor", "v.floor"),
      Stepped("Ceil", "v.ceil"),
      Stepped("Round", "v.round"),
      Smooth("Sqrt", "v.sqrt"),
      Smooth("Exp", "v.exp"),
      Smooth("Log", "v.log"),
      Smooth("Erf", "v.erf"),
      Smooth("Sin", "v.sin"),
      Smooth("Cos", "v.cos"),
      Smooth("Atan", "v.atan"),
      Smooth("Tanh", "v.tanh"),
      Smooth("Tan", Tan),
      Smooth("Asin", Asin),
      Smooth("Acos", Acos),
      Smooth("Sinh", Sinh),
      Smooth("Cosh", Cosh),
      Smooth("Asinh", Asinh),
      Smooth("Acosh", Acosh),
      Smooth("Atanh", Atanh),
      Smooth("Sigmoid", Logistic),
      Smooth("Softplus", Softplus),
      Smooth("Reciprocal", [](T x) { return 1 / x; }),
      Smooth("Softsign", [](T x) { return x / (1 + Abs(x)); }),
      Smooth("Mish", [](T x) { return x * Instruction("v.tanh", Softplus(x)); }),
      Smooth("HardSwish", [](T x) { return x * Clamp(0, x * (1.0 / 6) + 0.5, 1); }),
      Smooth("HardSigmoid", HardSigmoid, "alpha beta"),
      Smooth("Gelu", Gelu, "approximate"),
      Smooth("Selu", Selu, "alpha gamma"),
      Smooth("Celu", Celu, "alpha"),
      Smooth("Shrink", Shrink, "bias lambd"),
      Smooth(
          "Elu", [](C c, T x) { return Elu(x, c.Float("alpha", 1)); }, "alpha"),
      Smooth(
          "Swish", [](C c, T x) { return x * Logistic(x * c.Float("alpha", 1)); }, "alpha"),
      Smooth(
          "LeakyRelu", [](C c, T x) { return Select(x < 0, x * c.Float("alpha", 0.01), x); },
          "alpha"),
      Smooth(
          "ThresholdedRelu", [](C c, T x) { return Select(x > c.Float("alpha", 1), x, 0); },
          "alpha"),
      {"Mod", 2,
       [](C c) { return OnPair(c, c.Flag("fmod") ? Operator(operator%) : FlooredRemainder); },
       "fmod"},
      {"BitShift", 2,
       [](C c) {
         const bool left = c.Choice("direction", {"LEFT", "RIGHT"}) == "LEFT";
         return OnPair(c, left ? Operator(operator<<) : Operator(operator>>));
       },
       "direction"},
      {"Pow", 2,
       [](C c) {
         return Bindings{Elementwise({c[0], c[1]}, PowerOf)};
       }},
      {"Mean", kAnyInputCount, MeanRule},
      {"Clip", 3, ClipRule, "min max"},
      {"Where", 3, WhereRule},
      {"PRelu", 2, PreluRule, "", 7},
      {"IsInf", 1, IsInfRule, "detect_negative detect_positive"},
      {"Cast", 1, [](C c) { return CastTo(c, c.TypeNumbered(c.Integer("to"))); },
       "to saturate round_mode"},
      {"CastLike", 2, [](C c) { return CastTo(c, c[1].element()); }, "saturate round_mode"},
      {"Dropout", 3, DropoutRule, "ratio seed", 7},
      {"Identity", 1, [](C c) { return Bindings{c.Input(0)}; }},
  };
}

}  // namespace tpuvp::compiler::onnx
