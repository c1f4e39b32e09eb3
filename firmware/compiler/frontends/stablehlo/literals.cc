#include "firmware/compiler/frontends/stablehlo/literals.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstring>
#include <optional>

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
    return BitsOfFloat(element, static_cast<float>(*real));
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

std::string ListedBytes(const Attribute& dense, const GraphBuilder& builder) {
  constexpr std::string_view kSeparators = "[], \t\r\n";
  const ElementType element = dense.dense_type.element;
  std::string bytes;
  for (size_t at = dense.text.find_first_not_of(kSeparators); at != std::string_view::npos;) {
    const size_t end = dense.text.find_first_of(kSeparators, at);
    const std::string_view word = dense.text.substr(at, end - at);
    const std::optional<uint64_t> bits = ElementBits(word, element);
    if (!bits) builder.Fail(fmt::format("'{}' is no {}", word.substr(0, 40), NameOf(element)));
    bytes.append(reinterpret_cast<const char*>(&*bits), BytesOf(element));
    at = dense.text.find_first_not_of(kSeparators, end);
  }
  return bytes;
}

std::string HexBytes(const Attribute& dense, const GraphBuilder& builder) {
  std::string bytes;
  for (size_t at = std::strlen("\"0x"); at + 1 < dense.text.size(); at += 2) {
    const std::optional<uint8_t> byte = NumberIn<uint8_t>(dense.text.substr(at, 2), 16);
    if (!byte) builder.Fail("the constant's string is not hexadecimal");
    bytes += static_cast<char>(*byte);
  }
  if (dense.dense_type.element != ElementType::kI1) return bytes;
  // MLIR has written an i1 as a byte and, in older versions, as a bit.
  const size_t count = ElementCount(dense.dense_type.shape);
  const bool packed = bytes.size() == static_cast<size_t>(CeilDiv(count, 8));
  std::string truths(packed ? count : bytes.size(), 0);
  for (size_t i = 0; i < truths.size(); ++i) {
    truths[i] = (packed ? bytes[i / 8] >> (i % 8) : bytes[i]) & 1;
  }
  return truths;
}

void AppendDense(const Attribute& dense, const GraphBuilder& builder, std::vector<int64_t>& list) {
  const TensorType& type = dense.dense_type;
  const int64_t count = ElementCount(type.shape);
  if (IsFloat(type.element) || count > kMaxListedIntegers) {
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
  if (word.empty() || word == "array" || ElementTypeNamed(word)) return;
  const std::optional<uint64_t> bits = ElementBits(word, ElementType::kI64);
  if (!bits) builder.Fail(fmt::format("expected an integer, not '{}'", word.substr(0, 40)));
  list.push_back(*bits);
}

}  // namespace

std::string DenseBytes(const Attribute& dense, const GraphBuilder& builder) {
  if (dense.kind != Kind::kDense) builder.Fail("expected a value such as dense<1> : tensor<i32>");
  const TensorType& type = dense.dense_type;
  std::string bytes =
      dense.text.substr(0, 3) == "\"0x" ? HexBytes(dense, builder) : ListedBytes(dense, builder);
  if (IsInt4(type.element)) {
    for (char& byte : bytes) byte = static_cast<char>(Int4Value(type.element, byte));
  }
  const int64_t size = bytes.size();
  const bool one_for_all = size == BytesOf(type.element) && dense.text[0] != '[';
  if (size != type.bytes() && !one_for_all) {
    builder.Fail(
        fmt::format("{} values do not make a {}", size / BytesOf(type.element), TypeText(type)));
  }
  return bytes;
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
