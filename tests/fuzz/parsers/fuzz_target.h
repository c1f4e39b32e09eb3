#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace tpuvp {

// One parser, as a fuzzer sees it (docs/internals/testing.md).
class FuzzTarget {
 public:
  using Texts = std::vector<std::string>;

  virtual ~FuzzTarget() = default;

  // Inputs to start from.
  virtual Texts Seeds() const = 0;
  // Pieces of the format to insert.
  virtual Texts Words() const = 0;
  // Takes any bytes. InputError is how to refuse them; any other exception is a finding.
  virtual void Run(std::string_view input) = 0;
};

// Each program defines this.
std::unique_ptr<FuzzTarget> MakeFuzzTarget();

// The contents of the project's own files with this extension.
FuzzTarget::Texts ProjectFiles(std::string_view extension);
// The raw string literals of the tests below a folder that contain `marker`.
FuzzTarget::Texts LiteralsOfTests(std::string_view folder, std::string_view marker);
// Splits at white space.
FuzzTarget::Texts WordsOf(const std::string& text);

}  // namespace tpuvp
