#include "firmware/compiler/frontends/stablehlo/literals.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstring>
#include <optional>

#include "firmware/compiler/frontends/stablehlo/scanner.h"
#include "firmware/compiler/ir/graph/graph_text.h"
#include "models/arch/numerics/number_formats.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler::stablehlo {
namespace {

using Kind = Attribute::Kind;

constexpr int64_t kMaxListedIntegers = 1 << 20;
constexpr int kMaxLocationDepth = 64;

template <typename Number, typename... Base>
std::optional<Number> NumberIn(std::string_view word, Base... base) {
  Number number{};
  const char* end = word.data() + word.size();
  const auto [stop, error] = std::from_chars(word.data(), end, number, base...);
  return stop == end && error == std::errc() ? std::optional(number) : std::nullopt;
}

// The element's bytes, in the low end.
std::optional<uint64_t> ElementBits(std::string_view word, ElementType element) {
  const int bits = WidthInBits(element);
  const uint64_t largest = ~uint64_t{0} >> (64 - bits);
  std::optional<uint64_t> number;
  if (word.substr(0, 2) == "0x") {
    number = NumberIn<uint64_t>(word.substr(2), 16);
  } else if (IsFloat(element)) {
    const std::optional<double> real = NumberIn<double>(word);
    if (!real) return std::nullopt;
    return BitsOfNumber(element, *real);
  } else if (word == "true" || word == "false") {
    number = word == "true";
  } else if (word[0] == '-' && IsSigned(element)) {
    number = NumberIn<int64_t>(word);
    return number && ~*number <= largest / 2 ? number : std::nullopt;
  } else {
    number = NumberIn<uint64_t>(word);
  }
  return number && *number <= largest ? number : std::nullopt;
}

std::optional<uint64_t> F64Bits(std::string_view word) {
  if (word.substr(0, 2) == "0x") return NumberIn<uint64_t>(word.substr(2), 16);
  const std::optional<double> real = NumberIn<double>(word);
  return real ? std::optional(BitCast<uint64_t>(*real)) : std::nullopt;
}

std::string ListedBytes(const Attribute& dense, const GraphBuilder& builder) {
  constexpr std::string_view kSeparators = "[](), \t\r\n";
  const ElementType whole = dense.dense_type.tensor->element;
  const ElementType element = IsComplex(whole) ? ElementType::kF32 : whole;
  const bool is_f64 = dense.dense_type.is_f64;
  std::string bytes;
  for (size_t at = dense.text.find_first_not_of(kSeparators); at != std::string_view::npos;) {
    const size_t end = dense.text.find_first_of(kSeparators, at);
    const std::string_view word = dense.text.substr(at, end - at);
    const std::optional<uint64_t> bits = is_f64 ? F64Bits(word) : ElementBits(word, element);
    if (!bits) {
      builder.Fail(
          fmt::format("'{}' is no {}", word.substr(0, 40), is_f64 ? "f64" : NameOf(element)));
    }
    bytes.append(reinterpret_cast<const char*>(&*bits), BytesOf(element));
    at = dense.text.find_first_not_of(kSeparators, end);
  }
  return bytes;
}

// The first two characters, such as 0x, are not digits.
std::string HexBytes(std::string_view text, const TensorType& type, const GraphBuilder& builder) {
  std::string bytes;
  try {
    boost::algorithm::unhex(text.begin() + 2, text.end(), std::back_inserter(bytes));
  } catch (const boost::algorithm::hex_decode_error&) {
    builder.Fail("the constant's string is not hexadecimal");
  }
  if (type.element != ElementType::kI1) return bytes;
  // MLIR has written an i1 as a byte and, in older versions, as a bit.
  const size_t count = ElementCount(type.shape);
  const bool packed = bytes.size() == static_cast<size_t>(CeilDiv(count, 8));
  std::string truths(packed ? count : bytes.size(), 0);
  for (size_t i = 0; i < truths.size(); ++i) {
    truths[i] = (packed ? bytes[i / 8] >> (i % 8) : bytes[i]) & 1;
  }
  return truths;
}

void RequireBytes(const std::string& bytes, const TensorType& type, const GraphBuilder& builder) {
  if (static_cast<int64_t>(bytes.size()) == type.bytes()) return;
  builder.Fail(fmt::format("{} values do not make a {}", bytes.size() / BytesOf(type.element),
                           TypeText(type)));
}

std::string WithInt4Extended(std::string bytes, ElementType element) {
  if (!IsInt4(element)) return bytes;
  for (char& byte : bytes) byte = static_cast<char>(Int4Value(element, byte));
  return bytes;
}

// Toward zero, saturating; NaN gives 0.
uint64_t IntegerBits(double value, ElementType element) {
  if (element == ElementType::kI1) return value != 0;
  if (std::isnan(value)) return 0;
  const long double end = std::ldexp(1.0L, WidthInBits(element) - IsSigned(element));
  const long double whole = std::clamp<long double>(value, IsSigned(element) ? -end : 0, end - 1);
  return whole < 0 ? static_cast<uint64_t>(static_cast<int64_t>(whole))
                   : static_cast<uint64_t>(whole);
}

void AppendDense(const Attribute& dense, const GraphBuilder& builder, std::vector<int64_t>& list) {
  const TensorType& type = *dense.dense_type.tensor;
  const int64_t count = ElementCount(type.shape);
  if (IsFloat(type.element) || dense.dense_type.is_f64 || count > kMaxListedIntegers) {
    builder.Fail(fmt::format("{} cannot be a {}", dense.key, TypeText(type)));
  }
  if (list.size() + count > kMaxListedIntegers) {
    builder.Fail(fmt::format("an attribute has over {} integers", kMaxListedIntegers));
  }
  const std::string bytes = DenseBytes(dense, builder);
  const int size = BytesOf(type.element);
  for (int64_t i = 0; i < count; ++i) {
    uint64_t bits = 0;
    std::memcpy(&bits, &bytes[i * size % bytes.size()], size);
    const int spare = IsSigned(type.element) ? 64 - 8 * size : 0;
    list.push_back(static_cast<int64_t>(bits << spare) >> spare);
  }
}

void AppendIntegers(const Attribute& attribute, const GraphBuilder& builder,
                    std::vector<int64_t>& list) {
  const std::string_view word = attribute.text;
  if (attribute.kind == Kind::kDense) return AppendDense(attribute, builder, list);
  for (const Attribute& item : attribute.items) AppendIntegers(item, builder, list);
  if (word.empty() || word == "array" || ElementTypeNamed(word) || word == "si32") return;
  const std::optional<uint64_t> bits = ElementBits(word, ElementType::kI64);
  if (!bits) builder.Fail(fmt::format("expected an integer, not '{}'", word.substr(0, 40)));
  list.push_back(*bits);
}

}  // namespace

std::string DenseBytes(const Attribute& dense, const GraphBuilder& builder) {
  if (dense.kind != Kind::kDense) builder.Fail("expected a value such as dense<1> : tensor<i32>");
  const TensorType& type = *dense.dense_type.tensor;
  const std::string_view text = dense.text;
  std::string bytes = text.substr(0, 3) == "\"0x" && text.back() == '"'
                          ? HexBytes(text.substr(1, text.size() - 2), type, builder)
                          : ListedBytes(dense, builder);
  const bool one_for_all =
      static_cast<int>(bytes.size()) == BytesOf(type.element) && text[0] != '[';
  if (!one_for_all) RequireBytes(bytes, type, builder);
  return WithInt4Extended(std::move(bytes), type.element);
}

std::string TensorBytes(const Attribute& value, const Module& module, const GraphBuilder& builder) {
  if (value.kind != Kind::kResource) return DenseBytes(value, builder);
  const auto found = module.resources.find(value.text);
  if (found == module.resources.end()) {
    builder.Fail(
        fmt::format("the values of {} are left out; print the module with its resources, and "
                    "without a limit on large elements",
                    value.text.substr(0, kMaxNameLength)));
  }
  // The first four bytes are an alignment.
  constexpr size_t kAlignmentDigits = 8;
  const std::string_view text = found->second;
  if (text.substr(0, 2) != "0x" || text.size() < 2 + kAlignmentDigits) {
    builder.Fail("a resource must be 0x, four bytes of alignment, and the values");
  }
  const TensorType& type = *value.dense_type.tensor;
  std::string bytes = HexBytes(text.substr(kAlignmentDigits), type, builder);
  RequireBytes(bytes, type, builder);
  return WithInt4Extended(std::move(bytes), type.element);
}

std::string NarrowedBytes(std::string_view f64_bytes, ElementType element) {
  // Then the high half, which is the imaginary part, is zero.
  const ElementType real = IsComplex(element) ? ElementType::kF32 : element;
  std::string bytes;
  for (size_t at = 0; at < f64_bytes.size(); at += sizeof(double)) {
    double value = 0;
    std::memcpy(&value, &f64_bytes[at], sizeof value);
    const uint64_t bits = IsFloat(real) ? BitsOfNumber(real, value) : IntegerBits(value, element);
    bytes.append(reinterpret_cast<const char*>(&bits), BytesOf(element));
  }
  return bytes;
}

double RealIn(const Attribute& attribute, const GraphBuilder& builder) {
  const std::vector<Attribute>& items = attribute.items;
  const std::string_view word = items.empty() ? attribute.text : items[0].text;
  const std::optional<ElementType> element = ElementNamed(LastWord(attribute));
  if (element && IsFloat(*element)) {
    if (const auto bits = ElementBits(word, *element)) return FloatOfBits(*element, *bits);
  } else if (const auto bits = F64Bits(word)) {
    return BitCast<double>(*bits);
  }
  builder.Fail(fmt::format("{} must be a number", attribute.key));
}

std::vector<int64_t> IntegersIn(const Attribute& attribute, const GraphBuilder& builder) {
  std::vector<int64_t> list;
  AppendIntegers(attribute, builder, list);
  for (const int64_t number : list) {
    if (number != static_cast<int32_t>(number))
      builder.Fail(fmt::format("{} is too large", number));
  }
  return list;
}

std::string_view LastWord(const Attribute& attribute) {
  return attribute.items.empty() ? attribute.text : LastWord(attribute.items.back());
}

std::string Unescaped(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\\' || ++i == text.size()) {
      plain += text[std::min(i, text.size() - 1)];
    } else if (const std::optional<uint8_t> code = NumberIn<uint8_t>(text.substr(i, 2), 16)) {
      plain += static_cast<char>(*code);
      ++i;
    } else {
      plain += text[i] == 'n' ? '\n' : text[i] == 't' ? '\t' : text[i];
    }
  }
  return plain;
}

// The first branch leads to the innermost call: "name"(child), callsite(callee at caller).
Location Resolve(const Attribute& location, const Module& module) {
  Location found;
  const Attribute* at = &location;
  for (int depth = 0; depth < kMaxLocationDepth; ++depth) {
    const std::vector<Attribute>& items = at->items;
    if (const auto alias = module.aliases.find(at->text); alias != module.aliases.end()) {
      at = &alias->second;
      continue;
    }
    const Attribute& first = at->kind == Kind::kSequence && !items.empty() ? items[0] : *at;
    const bool is_followed = &first != at && items.size() > 1;
    if (first.kind == Kind::kString && is_followed && items[1].kind == Kind::kWord) {
      found.source = Unescaped(first.text) + ":" + std::string(items[1].text);
      break;
    }
    // A name that ends in a colon only repeats the kind of operation.
    const bool is_name =
        first.kind == Kind::kString && !first.text.empty() && first.text.back() != ':';
    if (is_name && found.name.empty()) found.name = Unescaped(first.text);
    if (items.empty()) break;
    const bool is_wrapper =
        first.kind == Kind::kString || first.text == "callsite" || first.text == "fused";
    at = &items[is_followed && is_wrapper ? 1 : 0];
  }
  return found;
}

}  // namespace tpuvp::compiler::stablehlo
