#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "firmware/compiler/frontends/stablehlo/syntax.h"

namespace tpuvp::compiler::stablehlo {

// By MLIR's name for it.
std::optional<ElementType> ElementNamed(std::string_view name);

// Reads the parts of MLIR that do not depend on the operation: words, types and attributes.
class Scanner {
 public:
  // Counts one level of nesting while it lives.
  class Nested {
   public:
    explicit Nested(Scanner& scanner);
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested() { --scanner_.depth_; }

   private:
    Scanner& scanner_;
  };

  Scanner(std::string_view text, const std::string& file) : rest_(text), file_(file) {}

  // Whether types are Mosaic's or StableHLO's.
  void SetInKernel(bool in_kernel) { in_kernel_ = in_kernel; }

  // These skip white space and comments first.
  int line();
  bool AtEnd();
  bool Sees(std::string_view token);
  bool Accept(std::string_view token);
  void Expect(std::string_view token);
  // Whether "word =" comes next.
  bool SeesKey();

  std::string_view ReadWord();
  std::string_view ReadString();
  // A count such as the 2 of %0:2 or %0#2.
  int ReadCount();
  Type ReadType();
  // Separated by commas, and in parentheses or not.
  std::vector<Type> ReadTypes();
  // One word, string, group or dense literal.
  Attribute ReadAtom();
  // The same, or several that "x" or "->" joins.
  Attribute ReadJoinedAtoms();

  [[noreturn]] void Fail(const std::string& cause) const;
  [[noreturn]] void FailExpecting(const std::string& what);

 private:
  void SkipSpace();
  std::string_view Take(size_t count);
  size_t WordLength() const;
  Shape ReadShape(bool may_be_dynamic);
  ElementType ElementOf(std::string_view name) const;
  Type ReadTensorType();
  Type ReadMosaicType();
  std::vector<Attribute> ReadItems(char closer);
  Attribute ReadItem(char closer);
  Attribute ReadDense(Attribute::Kind kind);

  std::string_view rest_;
  const std::string& file_;
  int line_ = 1;
  int depth_ = 0;
  bool in_kernel_ = false;
};

}  // namespace tpuvp::compiler::stablehlo
