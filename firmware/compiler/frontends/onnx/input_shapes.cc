#include "firmware/compiler/frontends/onnx/input_shapes.h"

#include <fmt/core.h>

#include <map>

#include "firmware/compiler/ir/graph/builder.h"
#include "support/input_error.h"
#include "support/option_text.h"
#include "support/spelling.h"

namespace tpuvp::compiler::onnx {
namespace {

// A dimension without a name of its own is "input.axis".
std::string SymbolOf(const ValueInfoProto& input, size_t axis) {
  const std::string_view symbol = (*input.shape)[axis].symbol;
  return symbol.empty() || symbol == "?" ? fmt::format("{}.{}", input.name, axis)
                                         : std::string(symbol);
}

class SymbolSizes {
 public:
  SymbolSizes(const std::vector<ValueInfoProto>& inputs, const std::string& file) : file_(file) {
    for (const ValueInfoProto& input : inputs) {
      for (size_t axis = 0; input.shape && axis < input.shape->size(); ++axis) {
        if ((*input.shape)[axis].size < 0) sizes_[SymbolOf(input, axis)];
      }
    }
  }

  void Define(const std::string& symbol, const std::string& text) {
    if (sizes_.count(symbol) == 0) {
      std::vector<std::string_view> names = {kTypeDefine};
      for (const auto& [name, size] : sizes_) names.push_back(name);
      throw InputError(
          file_, fmt::format("it takes no define '{}'; expected {}", symbol, Alternatives(names)));
    }
    const std::optional<uint64_t> size = CountOf(text);
    if (!size)
      throw InputError(file_, fmt::format("the size {}={} is not a whole number", symbol, text));
    sizes_[symbol] = {static_cast<int64_t>(*size), "-D " + symbol};
  }

  void TakeFrom(const ValueInfoProto& input, const Shape& given) {
    if (given.size() != input.shape->size()) {
      throw InputError(file_, fmt::format("input '{}' has {} dimensions, and its file has {}",
                                          input.name, input.shape->size(), given.size()));
    }
    for (size_t axis = 0; axis < given.size(); ++axis) {
      if ((*input.shape)[axis].size >= 0) continue;
      const std::string source = fmt::format("the file for '{}'", input.name);
      Size& known = sizes_[SymbolOf(input, axis)];
      if (known.source.empty()) known = {given[axis], source};
      if (known.value == given[axis]) continue;
      throw InputError(
          file_, fmt::format("the dimension {} is {} by {}, but {} by {}", SymbolOf(input, axis),
                             known.value, known.source, given[axis], source));
    }
  }

  void RequireAll() const {
    std::string defines;
    for (const auto& [symbol, size] : sizes_) {
      const bool needs_quotes = symbol.find_first_of(" *()") != std::string::npos;
      if (size.source.empty())
        defines += fmt::format(" -D {1}{0}=SIZE{1}", symbol, needs_quotes ? "'" : "");
    }
    if (defines.empty()) return;
    throw InputError(
        file_, "its inputs have symbolic dimensions; give their files with --input, or" + defines);
  }

  Shape ShapeOf(const ValueInfoProto& input) const {
    Shape shape;
    for (const DimensionProto& dimension : *input.shape) {
      shape.push_back(dimension.size >= 0 ? dimension.size
                                          : sizes_.at(SymbolOf(input, shape.size())).value);
    }
    return shape;
  }

 private:
  struct Size {
    int64_t value = 0;
    std::string source;  // Empty until it has a value.
  };

  const std::string& file_;
  std::map<std::string, Size> sizes_;
};

}  // namespace

std::vector<Shape> ShapesOfInputs(const std::vector<ValueInfoProto>& inputs,
                                  const ModelOptions& options, const std::string& file) {
  std::vector<std::string> names;
  for (const ValueInfoProto& input : inputs) names.emplace_back(input.name);
  const std::vector<std::optional<Shape>> given =
      options.given_shapes ? options.given_shapes(names)
                           : std::vector<std::optional<Shape>>(names.size());
  SymbolSizes sizes(inputs, file);
  for (const auto& [name, text] : options.defines) {
    if (name != kTypeDefine) sizes.Define(name, text);
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (given[i] && inputs[i].shape) sizes.TakeFrom(inputs[i], *given[i]);
    if (given[i] || inputs[i].shape) continue;
    throw InputError(file,
                     fmt::format("input '{}' has no shape; give its file with --input", names[i]));
  }
  sizes.RequireAll();
  std::vector<Shape> shapes;
  for (size_t i = 0; i < inputs.size(); ++i) {
    shapes.push_back(inputs[i].shape ? sizes.ShapeOf(inputs[i]) : *given[i]);
    if (shapes[i].size() <= kMaxTensorRank && IsCountable(shapes[i])) continue;
    throw InputError(file, fmt::format("input '{}' has over {} dimensions, or too many elements",
                                       names[i], kMaxTensorRank));
  }
  return shapes;
}

}  // namespace tpuvp::compiler::onnx
