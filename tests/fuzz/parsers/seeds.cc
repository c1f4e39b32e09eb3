#include <algorithm>
#include <iterator>
#include <sstream>

#include "tests/fuzz/parsers/fuzz_target.h"
#include "tests/harness/files.h"

namespace tpuvp {
namespace {

void AddFiles(std::string_view folder, std::string_view extension, FuzzTarget::Texts& texts) {
  for (const auto& entry : std::filesystem::recursive_directory_iterator(SourceFolder() / folder)) {
    if (entry.path().extension() == extension) texts.push_back(ContentsOf(entry.path()));
  }
  std::sort(texts.begin(), texts.end());
}

}  // namespace

FuzzTarget::Texts ProjectFiles(std::string_view extension) {
  FuzzTarget::Texts texts;
  for (const char* folder : {"firmware", "scenarios"}) AddFiles(folder, extension, texts);
  return texts;
}

FuzzTarget::Texts LiteralsOfTests(std::string_view folder, std::string_view marker) {
  FuzzTarget::Texts sources;
  AddFiles(folder, ".cc", sources);
  FuzzTarget::Texts literals;
  for (const std::string& source : sources) {
    for (size_t at = 0; (at = source.find(" R\"", at)) != std::string::npos;) {
      const size_t open = source.find('(', at);
      const std::string delimiter = source.substr(at + 3, open - at - 3);
      at = source.find(")" + delimiter + "\"", open);
      const std::string literal = source.substr(open + 1, at - open - 1);
      if (literal.find(marker) != std::string::npos) literals.push_back(literal);
    }
  }
  return literals;
}

FuzzTarget::Texts WordsOf(const std::string& text) {
  std::istringstream in(text);
  return {std::istream_iterator<std::string>(in), {}};
}

}  // namespace tpuvp
