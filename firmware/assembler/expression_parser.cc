#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "firmware/assembler/assembly.h"

namespace tpuvp::assembler {
namespace {

constexpr int kMaxNesting = 200;

struct InfixOperator {
  std::string_view spelling;
  int precedence;
  Operator op;
};

// GNU as's precedence, which is not C's. A spelling comes before any that is a prefix of it.
constexpr InfixOperator kInfixOperators[] = {
    {"+", 4, Operator::kAdd},          {"-", 4, Operator::kSubtract},
    {"*", 6, Operator::kMultiply},     {"/", 6, Operator::kDivide},
    {"%", 6, Operator::kRemainder},    {"<<", 6, Operator::kShiftLeft},
    {">>", 6, Operator::kShiftRight},  {"||", 1, Operator::kLogicalOr},
    {"&&", 2, Operator::kLogicalAnd},  {"==", 3, Operator::kEqual},
    {"!=", 3, Operator::kNotEqual},    {"<>", 3, Operator::kNotEqual},
    {"<=", 3, Operator::kLessOrEqual}, {">=", 3, Operator::kGreaterOrEqual},
    {"<", 3, Operator::kLess},         {">", 3, Operator::kGreater},
    {"|", 5, Operator::kOr},           {"&", 5, Operator::kAnd},
    {"^", 5, Operator::kXor},          {"!", 5, Operator::kOrNot},
};

const InfixOperator* InfixAt(std::string_view text) {
  if (text.empty() || text.front() == ',') return nullptr;
  for (const InfixOperator& infix : kInfixOperators) {
    if (StartsWith(text, infix.spelling)) return &infix;
  }
  return nullptr;
}

int64_t IntegerOf(std::string_view word) {
  const char prefix = word.size() > 1 && word.front() == '0' ? Lower(word[1]) : '\0';
  const int base = prefix == 'x' ? 16 : prefix == 'b' ? 2 : prefix ? 8 : 10;
  const char* first = word.data() + (base == 16 || base == 2 ? 2 : 0);
  const char* last = word.data() + word.size();
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(first, last, value, base);
  if (end != last || first == last) throw SourceError(Quoted(word) + " is not an integer");
  if (error != std::errc()) throw SourceError(Quoted(word) + " does not fit in 64 bits");
  return value;
}

bool IsLocalReference(std::string_view word) {
  return (word.back() == 'b' || word.back() == 'f') &&
         std::all_of(word.begin(), word.end() - 1, IsDigit);
}

class Parser {
 public:
  Parser(Assembly& assembly, Scanner& scanner) : assembly_(assembly), scanner_(scanner) {}

  Expression Infix(int least_precedence, int depth) {
    Expression left = Prefix(depth);
    const InfixOperator* infix = nullptr;
    while ((infix = InfixAt(scanner_.Rest())) && infix->precedence >= least_precedence) {
      scanner_.Skip(infix->spelling.size());
      left = Apply(infix->op, left, Infix(infix->precedence + 1, depth));
    }
    return left;
  }

 private:
  Expression Apply(Operator op, Expression left, Expression right) {
    return assembly_.expressions.Apply(op, left, right);
  }

  Expression Prefix(int depth) {
    if (++depth > kMaxNesting) {
      throw SourceError(fmt::format("the expression nests over {} deep", kMaxNesting));
    }
    if (IsNameCharacter(scanner_.Peek())) return Atom(scanner_.Word());
    if (scanner_.Peek() == '\'') return Constant(static_cast<uint8_t>(scanner_.Character()));
    if (scanner_.Take('+')) return Prefix(depth);
    if (scanner_.Take('-')) return Apply(Operator::kSubtract, Constant(0), Prefix(depth));
    if (scanner_.Take('~')) return Apply(Operator::kXor, Prefix(depth), Constant(-1));
    if (scanner_.Take('!')) {
      const Expression is_zero = Apply(Operator::kEqual, Prefix(depth), Constant(0));
      return Apply(Operator::kAnd, is_zero, Constant(1));
    }
    if (!scanner_.Take('(')) scanner_.Fail("a number or a symbol");
    const Expression inner = Infix(0, depth);
    scanner_.Expect(')');
    return inner;
  }

  Expression Atom(std::string_view word) {
    if (word == ".") return assembly_.Here();
    if (!IsDigit(word.front())) return assembly_.symbols.Named(word).value;
    return IsLocalReference(word) ? assembly_.symbols.Local(word) : Constant(IntegerOf(word));
  }

  Assembly& assembly_;
  Scanner& scanner_;
};

}  // namespace

Expression Assembly::Parse(Scanner& scanner) { return Parser(*this, scanner).Infix(0, 0); }

Expression Assembly::Parse(std::string_view text) {
  Scanner scanner(text);
  const Expression expression = Parse(scanner);
  scanner.ExpectEnd();
  return expression;
}

int64_t Assembly::ParseConstant(std::string_view text) {
  const Expression expression = Parse(text);
  if (!expression.is_constant()) {
    throw SourceError(Quoted(text) + " must be a constant that is defined before this line");
  }
  return expression.addend;
}

int64_t Assembly::ParseConstant(std::string_view text, int64_t least, int64_t most) {
  const int64_t value = ParseConstant(text);
  if (value < least || value > most) {
    throw SourceError(fmt::format("{} is outside {} to {}", value, least, most));
  }
  return value;
}

}  // namespace tpuvp::assembler
