#include "platform/run/scenario/tensor_source.h"

#include <fmt/core.h>

#include <algorithm>

#include "platform/run/tensors/npy.h"
#include "support/input_error.h"

namespace tpuvp {
namespace {

Tensor FromLiteral(const TensorSource::Literal& literal, const TensorDeclaration& declared,
                   ElementType type, const std::string& place) {
  const bool fills = literal.shape.empty();
  if (!fills && literal.shape != declared.shape &&
      literal.shape != Shape{ElementCount(declared.shape)}) {
    throw InputError(place,
                     fmt::format("the list has shape {}, but '{}' is {}", ShapeText(literal.shape),
                                 declared.name, TypeText(declared.type, declared.shape)));
  }
  Tensor tensor(type, declared.shape);
  for (int64_t i = 0, size = tensor.size(); i < size; ++i) {
    const Number value = literal.values[fills ? 0 : i];
    if (tensor.Set(i, value)) continue;
    throw InputError(place, fmt::format("{} does not fit '{}', of type {}", NumberText(value),
                                        declared.name, NameOf(declared.type)));
  }
  return tensor;
}

Tensor WithinLimit(Tensor tensor, const TensorDeclaration& declared, const std::string& place) {
  for (int64_t i = 0; declared.index_limit != 0 && i < tensor.size(); ++i) {
    if (tensor.At(i) >= 0 && tensor.At(i) < declared.index_limit) continue;
    throw InputError(place, fmt::format("{}{} is {}, outside the vocabulary or table that it "
                                        "indexes; expected 0 to {}",
                                        declared.name, IndexText(declared.shape, i),
                                        NumberText(tensor.At(i)), declared.index_limit - 1));
  }
  return tensor;
}

}  // namespace

Tensor TensorSource::Load(const TensorDeclaration& declared, ElementType type) const {
  if (const auto* file = std::get_if<File>(&values)) {
    return WithinLimit(ReadNpy(file->path, type, declared.shape, "'" + declared.name + "'"),
                       declared, file->path);
  }
  if (const auto* literal = std::get_if<Literal>(&values)) {
    return WithinLimit(FromLiteral(*literal, declared, type, place), declared, place);
  }
  auto [distribution, seed] = std::get<Random>(values);
  if (declared.index_limit != 0 && place.empty()) {
    distribution.high = std::min<double>(distribution.high, declared.index_limit - 1);
  }
  if (!Suits(distribution, type)) {
    throw InputError(
        place, fmt::format("'{}', of type {}, cannot hold all {} from {} to {}", declared.name,
                           NameOf(type), distribution.whole ? "integers" : "fractions",
                           distribution.low, distribution.high));
  }
  return WithinLimit(RandomTensor(type, declared.shape, distribution, declared.name, seed),
                     declared, place);
}

std::string TensorSource::Origin() const {
  if (const auto* file = std::get_if<File>(&values)) return file->path;
  return std::holds_alternative<Literal>(values) ? "scenario" : "random";
}

}  // namespace tpuvp
