// Operations that treat each position alike.

#include <cmath>
#include <cstdio>

#include "firmware/compiler/frontends/stablehlo/literals.h"
#include "firmware/compiler/frontends/stablehlo/rules.h"
#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/complex_numbers.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/functions.h"
#include "firmware/compiler/frontends/tensor/layout.h"

namespace tpuvp::compiler::stablehlo {
namespace {

using UnaryFunction = Tensor (*)(const Tensor&);
using BinaryFunction = Tensor (*)(const Tensor&, const Tensor&);
using Operator = Tensor (*)(const Operand&, const Operand&);

const Tensor& Real(const Call& call, int index) {
  call.Require(IsFloat(call[index].element()), "it takes only floats");
  return call[index];
}

// The steps of a compound function must not be stored as bf16.
Tensor AsF32(const Tensor& x) { return Relabel(x, ElementType::kF32); }

Rule Binary(std::string_view name, Operator function) {
  return {name, 2, [=](const Call& call) { return Tensors{function(call[0], call[1])}; }};
}

Rule Unary(std::string_view name, UnaryFunction function) {
  return {name, 1, [=](const Call& call) { return Tensors{function(call[0])}; }};
}

Rule OnIntegers(std::string_view name, UnaryFunction function) {
  return {name, 1, [=](const Call& call) {
            call.Require(!IsFloat(call[0].element()) && !IsComplex(call[0].element()),
                         "it takes only integers");
            return Tensors{function(call[0])};
          }};
}

Rule Instruction(std::string_view name, std::string_view mnemonic) {
  return {name, 1, [=](const Call& call) {
            return Tensors{RoundedIfTiny(Lane(mnemonic, call[0].element(), {Real(call, 0)}))};
          }};
}

// For functions with steps, where excess precision could put the operand on the other side.
Rule Stepped(std::string_view name, UnaryFunction function) {
  return {name, 1, [=](const Call& call) {
            const Tensor y = function(AsF32(Rounded(Real(call, 0))));
            return Tensors{IsFloat(y.element()) ? RoundedIfTiny(Relabel(y, call[0].element())) : y};
          }};
}

Rule Smooth(std::string_view name, UnaryFunction function) {
  return {
      name, 1, [=](const Call& call) {
        return Tensors{RoundedIfTiny(Relabel(function(AsF32(Real(call, 0))), call[0].element()))};
      }};
}

Rule OnPairs(std::string_view name, BinaryFunction of_floats,
             BinaryFunction of_integers = nullptr) {
  return {name, 2, [=](const Call& call) {
            RequireTypes(call.builder(), "the second operand is", {call[1].type()},
                         {call[0].type()});
            if (of_integers != nullptr && !IsFloat(call[0].element())) {
              return Tensors{of_integers(call[0], call[1])};
            }
            const Tensor x = AsF32(Real(call, 0));
            return Tensors{RoundedIfTiny(Relabel(of_floats(x, AsF32(call[1])), call[0].element()))};
          }};
}

Tensors Compare(const Call& call) {
  constexpr std::pair<std::string_view, Operator> kDirections[] = {
      {"EQ", operator== },
       {"NE", operator!= },
        {"LT", operator<}, {"LE", operator<= }, {"GT", operator> }, {"GE", operator>= } };
  const Attribute* order = call.Find("1|compare_type");
  const std::string_view type = order != nullptr ? LastWord(*order) : "NOTYPE";
  const bool total = type == "TOTALORDER";
  // torch-mlir writes SIGNED for every integer, so the element type decides.
  call.Require(total || type == "NOTYPE" || type == "FLOAT" || type == "SIGNED" ||
                   (type == "UNSIGNED" && !IsSigned(call[0].element())),
               "the comparison type does not suit the operands");
  const auto key = [&](int i) { return total ? TotalOrderKey(call[i]) : call[i]; };
  for (const auto& [name, compare] : kDirections) {
    if (name == LastWord(call.Get("0|comparison_direction"))) return {compare(key(0), key(1))};
  }
  call.builder().Fail("the direction must be EQ, NE, LT, LE, GT or GE");
}

// Bounds and conditions may be scalars.
Tensor Spread(const Tensor& x, const Tensor& like) {
  return x.rank() == 0 ? Broadcast(x, like.shape()) : x;
}

Tensors ClampRule(const Call& call) {
  return {Clamp(Spread(call[0], call[1]), call[1], Spread(call[2], call[1]))};
}

Tensors SelectRule(const Call& call) {
  return {Select(Spread(call[0], call[1]), call[1], call[2])};
}

Tensors ReducePrecisionRule(const Call& call) {
  const Attribute* format = call.Find("format");
  if (format == nullptr) {
    const int exponent_bits = call.Integer("exponent_bits");
    return {ReducePrecision(call[0], exponent_bits, call.Integer("mantissa_bits"))};
  }
  int exponent_bits = 0;
  int mantissa_bits = 0;
  call.Require(std::sscanf(std::string(format->text).c_str(), "e%4dm%4d", &exponent_bits,
                           &mantissa_bits) == 2,
               "the format must be like e5m10");
  return {ReducePrecision(call[0], exponent_bits, mantissa_bits)};
}

Tensors NextAfterRule(const Call& call) {
  RequireTypes(call.builder(), "the second operand is", {call[1].type()}, {call[0].type()});
  return {NextAfter(Real(call, 0), call[1])};
}

Tensors MapRule(const Call& call) {
  call.Require(call.Dims("dimensions") == Range(0, call[0].rank()), "it must map every dimension");
  return Map(call.regions()[0], call.operands());
}

}  // namespace

std::vector<Rule> ElementwiseRules() {
  using T = const Tensor&;
  return {
      Binary("add", operator+),
      Binary("subtract", operator-),
      Binary("multiply", operator*),
      Binary("divide", operator/),
      Binary("remainder", operator%),
      Binary("and", operator&),
      Binary("or", operator|),
      Binary("xor", operator^),
      Binary("shift_left", operator<<),
      Binary("shift_right_logical", operator>>),
      Binary("shift_right_arithmetic", ShiftRightArithmetic),
      Binary("minimum", Minimum),
      Binary("maximum", Maximum),
      Unary("negate", operator-),
      Unary("not", operator~),
      Unary("abs", Abs),
      Unary("sign", Sign),
      Unary("square", [](T x) { return x * x; }),
      Unary("real", RealPart),
      Unary("imag", ImaginaryPart),
      Unary("conj", Conjugate),
      {"complex", 2, [](const Call& call) { return Tensors{Complex(call[0], call[1])}; }},
      OnIntegers("popcnt", PopulationCount),
      OnIntegers("count_leading_zeros", CountLeadingZeros),
      Instruction("sqrt", "v.sqrt"),
      Instruction("rsqrt", "v.rsqrt"),
      Instruction("exponential", "v.exp"),
      Instruction("exponential_minus_one", "v.expm1"),
      Instruction("log", "v.log"),
      Instruction("log_plus_one", "v.log1p"),
      Instruction("tanh", "v.tanh"),
      Instruction("erf", "v.erf"),
      Instruction("erfc", "v.erfc"),
      Instruction("sine", "v.sin"),
      Instruction("cosine", "v.cos"),
      Instruction("atan", "v.atan"),
      Stepped("floor", [](T x) { return Lane("v.floor", x.element(), {x}); }),
      Stepped("ceil", [](T x) { return Lane("v.ceil", x.element(), {x}); }),
      Stepped("round_nearest_even", [](T x) { return Lane("v.round", x.element(), {x}); }),
      Stepped("round_nearest_afz", RoundHalfAway),
      Stepped("is_finite", IsFinite),
      Stepped("is_inf", [](T x) { return Abs(x) == INFINITY; }),
      Stepped("is_pos_inf", [](T x) { return x == INFINITY; }),
      Stepped("is_neg_inf", [](T x) { return x == -INFINITY; }),
      Smooth("logistic", Logistic),
      Smooth("cbrt", Cbrt),
      Smooth("tan", Tan),
      Smooth("asin", Asin),
      Smooth("acos", Acos),
      Smooth("sinh", Sinh),
      Smooth("cosh", Cosh),
      Smooth("asinh", Asinh),
      Smooth("acosh", Acosh),
      Smooth("atanh", Atanh),
      Smooth("erf_inv", ErfInv),
      Smooth("lgamma", LogGamma),
      Smooth("digamma", Digamma),
      Smooth("bessel_i1e", BesselI1e),
      OnPairs("power", Power, IntegerPower),
      OnPairs("atan2", Atan2),
      OnPairs("zeta", Zeta),
      OnPairs("polygamma", Polygamma),
      {"mulhi", 2, [](const Call& call) { return Tensors{MultiplyHigh(call[0], call[1])}; }},
      {"constant_like", 1,
       [](const Call& call) {
         const double value = RealIn(call.Get("value"), call.builder());
         return Tensors{
             Rounded(Full(call.builder(), {call.result().element, call[0].shape()}, value))};
       }},
      {"next_after", 2, NextAfterRule},
      {"compare", 2, Compare},
      {"clamp", 3, ClampRule},
      {"select", 3, SelectRule},
      {"convert", 1,
       [](const Call& call) { return Tensors{Convert(Rounded(call[0]), call.result().element)}; }},
      {"bitcast_convert", 1,
       [](const Call& call) { return Tensors{Bitcast(call[0], call.result().element)}; }},
      {"reduce_precision", 1, ReducePrecisionRule},
      {"map", AtLeast(1), MapRule, 1},
  };
}

std::vector<Rule> ComplexFunctionRules() {
  using T = const Tensor&;
  return {
      Unary("abs", c64::Modulus),
      Unary("sign", c64::Direction),
      Unary("exponential", c64::Exponential),
      Unary("exponential_minus_one", c64::ExponentialMinusOne),
      Unary("log", c64::Logarithm),
      Unary("log_plus_one", c64::LogarithmOfOnePlus),
      Unary("logistic", [](T z) { return 1 / (1 + c64::Exponential(-z)); }),
      Unary("sqrt", c64::SquareRoot),
      Unary("rsqrt", [](T z) { return 1 / c64::SquareRoot(z); }),
      Unary("sine", c64::Sine),
      Unary("cosine", c64::Cosine),
      Unary("tan", c64::Tangent),
      Unary("sinh", c64::HyperbolicSine),
      Unary("cosh", c64::HyperbolicCosine),
      Unary("tanh", c64::HyperbolicTangent),
      {"power", 2,
       [](const Call& call) {
         RequireTypes(call.builder(), "the second operand is", {call[1].type()}, {call[0].type()});
         return Tensors{c64::Power(call[0], call[1])};
       }},
  };
}

}  // namespace tpuvp::compiler::stablehlo
