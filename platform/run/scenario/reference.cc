#include "platform/run/scenario/reference.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "platform/run/scenario/ntt.h"
#include "support/input_error.h"
#include "support/spelling.h"

namespace tpuvp {
namespace {

// Also bounds the depth of recursion.
constexpr size_t kMaxExpressionLength = 1000;

using Arguments = std::vector<LazyTensor>;

double Add(double a, double b) { return a + b; }
double Subtract(double a, double b) { return a - b; }
double Multiply(double a, double b) { return a * b; }
double Divide(double a, double b) { return a / b; }
double Maximum(double a, double b) { return std::isnan(a) || a > b ? a : b; }
double Minimum(double a, double b) { return std::isnan(a) || a < b ? a : b; }
double ToF32(double x) { return static_cast<float>(x); }

// Keeps eight significant bits.
double ToBf16(double x) {
  int exponent = 0;
  const double fraction = std::frexp(ToF32(x), &exponent);
  return ToF32(std::ldexp(std::nearbyint(256 * fraction), exponent - 8));
}

int64_t Whole(const LazyTensor& x) {
  const double value = x.shape.empty() ? x.row(0)[0] : NAN;
  if (!(std::abs(value) < 0x1p32) || value != std::floor(value)) {
    throw InputError("a size, axis, count or modulus must be a whole number below 2^32");
  }
  return value;
}

LazyTensor Clip(const LazyTensor& x, const LazyTensor& low, const LazyTensor& high) {
  return Zip(Zip(x, low, Maximum), high, Minimum);
}

LazyTensor Attention(const Arguments& a) {
  return Matmul(Softmax(Zip(Matmul(a[0], Transpose(a[1])), a[3], Multiply)), a[2]);
}

LazyTensor Requantise(const Arguments& a) {
  const LazyTensor scaled = Map(Zip(Map(a[0], ToF32), a[1], Multiply), ToF32);
  return Clip(Zip(Map(scaled, std::nearbyint), a[2], Add), Constant(-128), Constant(127));
}

LazyTensor ReshapeTo(const Arguments& a) {
  Shape shape(a.size() - 1);
  std::transform(a.begin() + 1, a.end(), shape.begin(), Whole);
  return Reshape(a[0], shape);
}

struct Function {
  std::string_view name;
  size_t arguments;
  LazyTensor (*apply)(const Arguments&);
  bool takes_more = false;
};

constexpr Function kFunctions[] = {
    {"abs", 1, [](const Arguments& a) { return Map(a[0], std::fabs); }},
    {"exp", 1, [](const Arguments& a) { return Map(a[0], std::exp); }},
    {"log", 1, [](const Arguments& a) { return Map(a[0], std::log); }},
    {"sqrt", 1, [](const Arguments& a) { return Map(a[0], std::sqrt); }},
    {"tanh", 1, [](const Arguments& a) { return Map(a[0], std::tanh); }},
    {"floor", 1, [](const Arguments& a) { return Map(a[0], std::floor); }},
    {"round", 1, [](const Arguments& a) { return Map(a[0], std::nearbyint); }},
    {"bf16", 1, [](const Arguments& a) { return Map(a[0], ToBf16); }},
    {"f32", 1, [](const Arguments& a) { return Map(a[0], ToF32); }},
    {"maximum", 2, [](const Arguments& a) { return Zip(a[0], a[1], Maximum); }},
    {"minimum", 2, [](const Arguments& a) { return Zip(a[0], a[1], Minimum); }},
    {"clip", 3, [](const Arguments& a) { return Clip(a[0], a[1], a[2]); }},
    {"matmul", 2, [](const Arguments& a) { return Matmul(a[0], a[1]); }},
    {"conv2d", 4, [](const Arguments& a) { return Conv2d(a[0], a[1], Whole(a[2]), Whole(a[3])); }},
    {"softmax", 1, [](const Arguments& a) { return Softmax(a[0]); }},
    {"attention", 4, Attention},
    {"ntt", 3, [](const Arguments& a) { return Ntt(a[0], Whole(a[1]), Whole(a[2])); }},
    {"requantise", 3, Requantise},
    {"sum", 2, [](const Arguments& a) { return Reduce(a[0], Whole(a[1]), Add); }},
    {"max", 2, [](const Arguments& a) { return Reduce(a[0], Whole(a[1]), Maximum); }},
    {"transpose", 1, [](const Arguments& a) { return Transpose(a[0]); }},
    {"reshape", 2, ReshapeTo, /*takes_more=*/true},
    {"tile", 2, [](const Arguments& a) { return Tile(a[0], Whole(a[1])); }},
};

LazyTensor Call(std::string_view name, const Arguments& arguments) {
  std::vector<std::string_view> names;
  for (const Function& function : kFunctions) {
    names.push_back(function.name);
    if (function.name != name) continue;
    if (arguments.size() < function.arguments ||
        (arguments.size() > function.arguments && !function.takes_more)) {
      throw InputError(
          fmt::format("{} takes {} arguments, not {}", name, function.arguments, arguments.size()));
    }
    return function.apply(arguments);
  }
  throw InputError(fmt::format("unknown function '{}'{}", name, DidYouMean(name, names)));
}

class Parser {
 public:
  Parser(std::string_view text, const NamedTensors& tensors) : rest_(text), tensors_(tensors) {}

  LazyTensor ParseAll() {
    LazyTensor value = ParseSum();
    if (Peek() != '\0') Refuse("an operator");
    return value;
  }

 private:
  char Peek() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.empty() ? '\0' : rest_[0];
  }

  bool Take(char symbol) {
    const bool found = Peek() == symbol;
    rest_.remove_prefix(found);
    return found;
  }

  [[noreturn]] void Refuse(std::string_view expected) const {
    throw InputError(rest_.empty() ? fmt::format("expected {} at the end", expected)
                                   : fmt::format("expected {} at '{}'", expected, rest_));
  }

  LazyTensor ParseSum() {
    LazyTensor sum = ParseProduct();
    for (char symbol = Peek(); Take('+') || Take('-'); symbol = Peek()) {
      sum = Zip(sum, ParseProduct(), symbol == '+' ? Add : Subtract);
    }
    return sum;
  }

  LazyTensor ParseProduct() {
    LazyTensor product = ParseFactor();
    for (char symbol = Peek(); Take('*') || Take('/'); symbol = Peek()) {
      product = Zip(product, ParseFactor(), symbol == '*' ? Multiply : Divide);
    }
    return product;
  }

  LazyTensor ParseFactor() {
    if (Take('-')) return Map(ParseFactor(), [](double x) { return -x; });
    if (Take('(')) {
      LazyTensor inner = ParseSum();
      if (!Take(')')) Refuse("')'");
      return inner;
    }
    if (std::isalpha(static_cast<unsigned char>(Peek())) || Peek() == '_') return ParseName();
    double number = 0;
    const auto [after, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
    if (error != std::errc()) Refuse("a number or a name");
    rest_.remove_prefix(after - rest_.data());
    return Constant(number);
  }

  LazyTensor ParseName() {
    const auto end = std::find_if(rest_.begin(), rest_.end(), [](unsigned char letter) {
      return !std::isalnum(letter) && letter != '_';
    });
    const std::string_view name = rest_.substr(0, end - rest_.begin());
    rest_.remove_prefix(name.size());
    if (!Take('(')) return Variable(name);
    Arguments arguments;
    do {
      arguments.push_back(ParseSum());
    } while (Take(','));
    if (!Take(')')) Refuse("',' or ')'");
    return Call(name, arguments);
  }

  LazyTensor Variable(std::string_view name) const {
    std::vector<std::string_view> names;
    for (const auto& [known, tensor] : tensors_) {
      if (known == name) return ViewOf(tensor);
      names.push_back(known);
    }
    throw InputError(fmt::format("no argument is named '{}'{}", name, DidYouMean(name, names)));
  }

  std::string_view rest_;
  const NamedTensors& tensors_;
};

}  // namespace

LazyTensor ParseReference(std::string_view expression, const NamedTensors& tensors) {
  if (expression.size() > kMaxExpressionLength) {
    throw InputError(
        fmt::format("a reference may have at most {} characters", kMaxExpressionLength));
  }
  return Parser(expression, tensors).ParseAll();
}

}  // namespace tpuvp
