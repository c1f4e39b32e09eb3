#include "firmware/compiler/frontends/stablehlo/scanner.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "firmware/compiler/ir/graph/builder.h"
#include "support/input_error.h"

namespace tpuvp::compiler::stablehlo {
namespace {

constexpr int kMaxNesting = 256;
constexpr std::string_view kOpeners = "([{<";
constexpr std::string_view kClosers = ")]}>";

bool IsIn(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }
bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool IsWordPart(char c) { return std::isalnum(static_cast<unsigned char>(c)) || IsIn(c, "_.$"); }

Attribute Collapsed(Attribute sequence) {
  if (sequence.items.size() != 1) return sequence;
  Attribute atom = std::move(sequence.items[0]);
  atom.key = sequence.key;
  return atom;
}

}  // namespace

std::optional<ElementType> ElementNamed(std::string_view name) {
  if (name == "index") return ElementType::kI64;
  if (name == "f8E4M3FN") return ElementType::kF8E4M3;
  if (name == "f8E5M2") return ElementType::kF8E5M2;
  if (name == "f8E8M0FNU") return ElementType::kF8E8M0;
  if (name == "f4E2M1FN") return ElementType::kF4E2M1;
  if (name.substr(0, 2) == "ui") return ElementTypeNamed("u" + std::string(name.substr(2)));
  if (name.substr(0, 2) == "si") return ElementTypeNamed(name.substr(1));
  return name.substr(0, 1) == "u" ? std::nullopt : ElementTypeNamed(name);
}

Scanner::Nested::Nested(Scanner& scanner) : scanner_(scanner) {
  if (++scanner.depth_ > kMaxNesting) {
    scanner.Fail(fmt::format("brackets nest more than {} deep", kMaxNesting));
  }
}

void Scanner::Fail(const std::string& cause) const { throw InputError(file_, line_, cause); }

void Scanner::FailExpecting(const std::string& what) {
  if (AtEnd()) Fail("the text ends where " + what + " should follow; is the file cut short?");
  const std::string_view found = rest_.substr(0, std::clamp<size_t>(WordLength(), 1, 40));
  const auto first = static_cast<unsigned char>(found[0]);
  Fail(std::isprint(first) ? fmt::format("expected {}, not '{}'", what, found)
                           : fmt::format("expected {}, not the byte {:#04x}", what, first));
}

std::string_view Scanner::Take(size_t count) {
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(taken.size());
  line_ += std::count(taken.begin(), taken.end(), '\n');
  return taken;
}

void Scanner::SkipSpace() {
  for (;;) {
    Take(rest_.find_first_not_of(" \t\r\n"));
    if (rest_.substr(0, 2) != "//") return;
    Take(rest_.find('\n'));
  }
}

int Scanner::line() {
  SkipSpace();
  return line_;
}

bool Scanner::AtEnd() {
  SkipSpace();
  return rest_.empty();
}

bool Scanner::Sees(std::string_view token) {
  SkipSpace();
  if (rest_.substr(0, token.size()) != token) return false;
  return !IsWordPart(token.back()) || WordLength() == token.size();
}

bool Scanner::Accept(std::string_view token) {
  const bool seen = Sees(token);
  if (seen) Take(token.size());
  return seen;
}

void Scanner::Expect(std::string_view token) {
  if (!Accept(token)) FailExpecting(fmt::format("'{}'", token));
}

bool Scanner::SeesKey() {
  SkipSpace();
  const size_t next = rest_.find_first_not_of(" \t\r\n", WordLength());
  return WordLength() > 0 && next != std::string_view::npos && rest_[next] == '=';
}

size_t Scanner::WordLength() const {
  size_t length = 0;
  for (; length < rest_.size(); ++length) {
    const char c = rest_[length];
    const bool is_sign = IsIn(c, "+-") && length + 1 < rest_.size() && IsDigit(rest_[length + 1]);
    if (!IsWordPart(c) && !is_sign && !(length == 0 && IsIn(c, "%@#!^"))) break;
  }
  return length;
}

std::string_view Scanner::ReadWord() {
  SkipSpace();
  if (WordLength() == 0) FailExpecting("a name or a number");
  return Take(WordLength());
}

std::string_view Scanner::ReadString() {
  Expect("\"");
  size_t length = 0;
  while (length < rest_.size() && rest_[length] != '"' && rest_[length] != '\n') {
    length += rest_[length] == '\\' ? 2 : 1;
  }
  if (length >= rest_.size() || rest_[length] != '"') Fail("a string has no closing quote");
  return Take(length + 1).substr(0, length);
}

int Scanner::ReadCount() {
  int count = 0;
  const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), count);
  if (error != std::errc() || count < 0) FailExpecting("a number from 0 to 2147483647");
  Take(end - rest_.data());
  return count;
}

Shape Scanner::ReadShape(bool may_be_dynamic) {
  Shape shape;
  Expect("<");
  while (!AtEnd() && (IsDigit(rest_[0]) || (may_be_dynamic && rest_[0] == '?'))) {
    shape.push_back(Accept("?") ? Type::kDynamicSize : ReadCount());
    if (rest_.substr(0, 1) != "x") FailExpecting("'x'");
    Take(1);
  }
  if (Sees("?") || Sees("*")) Fail("a shape is dynamic; export the model with static shapes");
  if (shape.size() > kMaxTensorRank) {
    Fail(fmt::format("a tensor has more than {} dimensions", kMaxTensorRank));
  }
  if (!IsCountable(shape)) Fail("a tensor has more than 2^56 elements");
  return shape;
}

ElementType Scanner::ElementOf(std::string_view name) const {
  if (const std::optional<ElementType> element = ElementNamed(name)) return *element;
  Fail(fmt::format(
      "the element type {} is not supported; use f32, bf16, f16, f8E4M3FN, f8E5M2, f8E8M0FNU, "
      "f4E2M1FN, complex<f32>, i1 or integers of 4 to 64 bits",
      name));
}

Type Scanner::ReadTensorType() {
  TensorType type{{}, ReadShape(/*may_be_dynamic=*/false)};
  const std::string_view name = ReadWord();
  if (AtEnd()) FailExpecting("'>'");
  if (name == "complex") {
    Expect("<");
    if (!Accept("f32")) Fail("of the complex types, only complex<f32> is supported");
    Expect(">");
    Expect(">");
    return {TensorType{ElementType::kC64, type.shape}, {}};
  }
  const bool is_f64 = name == "f64";
  type.element = is_f64 ? ElementType::kU64 : ElementOf(name);
  Expect(">");
  return {type, {}, is_f64};
}

Type Scanner::ReadMosaicType() {
  Type type{TensorType{ElementType::kI32, {}}};
  type.kind = Accept("vector")   ? Type::Kind::kVector
              : Accept("memref") ? Type::Kind::kMemref
                                 : Type::Kind::kScalar;
  if (type.kind != Type::Kind::kScalar)
    type.tensor->shape = ReadShape(type.kind == Type::Kind::kMemref);
  if (std::count(type.tensor->shape.begin(), type.tensor->shape.end(), 0) != 0)
    Fail("a Pallas kernel has an empty array");
  const std::string_view name = ReadWord();
  if (name != "index" && name != "!tpu.semaphore" && name != "!tpu.dma_semaphore")
    type.tensor->element = ElementOf(name);
  if (BytesOf(type.tensor->element) > 4) Fail("a Pallas kernel's elements have at most 32 bits");
  if (type.kind == Type::Kind::kScalar) return type;
  while (Accept(",")) {
    const Attribute space = ReadAtom();
    if (space.text != "#tpu.memory_space" || space.items.size() != 1)
      FailExpecting("only a memory space");
    type.memory_space = space.items[0].text;
  }
  Expect(">");
  return type;
}

Type Scanner::ReadType() {
  const Nested nested(*this);
  if (in_kernel_) return ReadMosaicType();
  if (Accept("tensor")) return ReadTensorType();
  if (Accept("!stablehlo.token") || Accept("!mhlo.token")) return {};
  if (!Accept("tuple")) FailExpecting("a tensor type");
  Type tuple;
  Expect("<");
  if (!Sees(">")) tuple.elements = ReadTypes();
  Expect(">");
  return tuple;
}

std::vector<Type> Scanner::ReadTypes() {
  std::vector<Type> types;
  const bool enclosed = Accept("(");
  if (enclosed && Accept(")")) return types;
  do {
    types.push_back(ReadType());
  } while (Accept(","));
  if (enclosed) Expect(")");
  return types;
}

Attribute Scanner::ReadDense(Attribute::Kind kind) {
  Attribute dense{kind};
  Expect("<");
  const bool has_quoted_name = kind == Attribute::Kind::kResource && Sees("\"");
  dense.text = has_quoted_name ? ReadString() : Take(rest_.find('>'));
  Expect(">");
  Expect(":");
  if (!in_kernel_) Expect("tensor");
  dense.dense_type = in_kernel_ ? ReadMosaicType() : ReadTensorType();
  if (dense.dense_type.kind == Type::Kind::kMemref) Fail("a constant cannot be a memref");
  return dense;
}

Attribute Scanner::ReadAtom() {
  const Nested nested(*this);
  if (AtEnd()) FailExpecting("an attribute");
  if (const size_t bracket = kOpeners.find(rest_[0]); bracket != std::string_view::npos) {
    Take(1);
    return {Attribute::Kind::kGroup, {}, {}, ReadItems(kClosers[bracket])};
  }
  if (Sees("@\"")) Take(1);
  if (Sees("\"")) return {Attribute::Kind::kString, {}, ReadString()};
  if (Accept("dense")) return ReadDense(Attribute::Kind::kDense);
  if (Accept("dense_resource")) return ReadDense(Attribute::Kind::kResource);
  if (Sees("?") || Sees("*")) return {Attribute::Kind::kWord, {}, Take(1)};
  Attribute word{Attribute::Kind::kWord, {}, ReadWord()};
  if (word.text[0] == '@') word.text.remove_prefix(1);
  if (rest_.substr(0, 1) == "<") word.items = ReadAtom().items;
  return word;
}

Attribute Scanner::ReadJoinedAtoms() {
  Attribute sequence;
  do {
    sequence.items.push_back(ReadAtom());
  } while (Accept("x") || Accept("->"));
  return Collapsed(std::move(sequence));
}

Attribute Scanner::ReadItem(char closer) {
  Attribute sequence;
  while (!Sees(",") && !Sees({&closer, 1})) {
    if (Accept(":") || Accept("x") || Accept("->")) continue;
    Attribute atom = ReadAtom();
    if (Accept("=")) {
      sequence = {Attribute::Kind::kSequence, atom.text};
    } else {
      sequence.items.push_back(std::move(atom));
    }
  }
  return Collapsed(std::move(sequence));
}

std::vector<Attribute> Scanner::ReadItems(char closer) {
  std::vector<Attribute> items;
  while (!Accept({&closer, 1})) {
    if (!items.empty()) Expect(",");
    items.push_back(ReadItem(closer));
  }
  return items;
}

}  // namespace tpuvp::compiler::stablehlo
