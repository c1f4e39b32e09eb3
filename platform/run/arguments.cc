#include "platform/run/arguments.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "platform/run/tensors/npy.h"
#include "support/input_error.h"
#include "support/spelling.h"

namespace tpuvp {
namespace {

constexpr size_t kMostListed = 12;

bool IsArgument(const TensorDeclaration& tensor) { return tensor.role == TensorRole::kArgument; }

std::string Listing(const std::vector<TensorDeclaration>& tensors, bool is_argument) {
  std::string text;
  size_t count = 0;
  for (const TensorDeclaration& tensor : tensors) {
    if (IsArgument(tensor) != is_argument || ++count > kMostListed) continue;
    text += fmt::format("\n  {} {}", tensor.name, TypeText(tensor.type, tensor.shape));
  }
  if (count == 0) return "; the program declares none";
  if (count > kMostListed) text += "\n  ...";
  return fmt::format("; the program declares {}:{}", count, text);
}

// By its name, or else by its place among the arguments.
size_t IndexOfArgument(const std::vector<TensorDeclaration>& tensors, const std::string& name,
                       const std::string& place) {
  std::optional<size_t> numbered;
  for (size_t i = 0, number = 0; i < tensors.size(); ++i) {
    if (!IsArgument(tensors[i])) continue;
    if (tensors[i].name == name) return i;
    if (std::to_string(number++) == name) numbered = i;
  }
  return numbered ? *numbered
                  : &FindTensor(tensors, /*is_argument=*/true, name, place) - tensors.data();
}

std::vector<std::optional<TensorSource>> SourcesOfArguments(
    const std::vector<TensorDeclaration>& tensors, const Scenario& scenario,
    const std::vector<std::string>& input_options,
    void (*check_file)(const std::string& path, const TensorDeclaration& tensor)) {
  const std::string option = "--input";
  std::vector<std::optional<TensorSource>> sources(tensors.size());
  std::vector<std::string> unnamed;
  for (const std::string& input : input_options) {
    const size_t equals = input.find('=');
    std::error_code ignored;
    if (equals == std::string::npos || std::filesystem::exists(input, ignored)) {
      unnamed.push_back(input);
      continue;
    }
    const std::string name = input.substr(0, equals);
    std::optional<TensorSource>& source = sources[IndexOfArgument(tensors, name, option)];
    if (source) throw InputError(option, fmt::format("'{}' is given twice", name));
    source = {TensorSource::File{input.substr(equals + 1)}, option};
  }

  // Files in order must be all that are left, or one that was forgotten would shift the rest.
  size_t open = 0;
  for (size_t i = 0; i < tensors.size() && !unnamed.empty(); ++i) {
    if (!IsArgument(tensors[i]) || sources[i]) continue;
    if (open < unnamed.size()) sources[i] = {TensorSource::File{unnamed[open]}, option};
    ++open;
  }
  // What is wrong with a file itself is the more telling cause, and counts even in a timing-only
  // run, which may not read it.
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (sources[i]) check_file(std::get<TensorSource::File>(sources[i]->values).path, tensors[i]);
  }
  if (open != unnamed.size()) {
    throw InputError(option,
                     fmt::format("{} given in order for {} arguments; give one for each, or "
                                 "name them as NAME=FILE{}",
                                 unnamed.size(), open, Listing(tensors, /*is_argument=*/true)));
  }

  for (const auto& [name, source] : scenario.inputs) {
    std::optional<TensorSource>& bound = sources[IndexOfArgument(tensors, name, source.place)];
    if (!bound) bound = source;
  }
  return sources;
}

}  // namespace

const TensorDeclaration& FindTensor(const std::vector<TensorDeclaration>& tensors, bool is_argument,
                                    const std::string& name, const std::string& place) {
  std::vector<std::string_view> names;
  for (const TensorDeclaration& tensor : tensors) {
    if (IsArgument(tensor) != is_argument) continue;
    if (tensor.name == name) return tensor;
    names.push_back(tensor.name);
  }
  const std::string hint = DidYouMean(name, names);
  throw InputError(place, fmt::format("no {} is named '{}'{}", is_argument ? "argument" : "result",
                                      name, hint.empty() ? Listing(tensors, is_argument) : hint));
}

std::vector<std::optional<TensorSource>> BindArguments(
    const std::vector<TensorDeclaration>& tensors, const Scenario& scenario,
    const std::vector<std::string>& input_options) {
  return SourcesOfArguments(tensors, scenario, input_options,
                            [](const std::string& path, const TensorDeclaration& tensor) {
                              CheckNpy(path, tensor.type, tensor.shape, "'" + tensor.name + "'");
                            });
}

std::vector<std::optional<Shape>> ShapesOfArgumentFiles(
    const std::vector<std::string>& names, const Scenario& scenario,
    const std::vector<std::string>& input_options) {
  std::vector<TensorDeclaration> tensors;
  for (const std::string& name : names) tensors.push_back({TensorRole::kArgument, name});
  std::vector<std::optional<Shape>> shapes;
  for (const std::optional<TensorSource>&source : SourcesOfArguments(
           tensors, scenario, input_options,
           [](const std::string&path, const TensorDeclaration&) { ShapeOfNpy(path); })) {
    const auto* file = source ? std::get_if<TensorSource::File>(&source->values) : nullptr;
    shapes.push_back(file != nullptr ? std::optional(ShapeOfNpy(file->path)) : std::nullopt);
  }
  return shapes;
}

}  // namespace tpuvp
