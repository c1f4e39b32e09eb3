#include "tests/firmware/compiler/differential/ragged.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <random>

namespace tpuvp::differential {
namespace {

// Dimensions go by letters: b the batch, g the groups, r the ragged one, k another contracted one,
// and m and n free ones.
using Coordinates = std::map<char, int64_t>;

Dims Along(const std::string& letters, const Coordinates& coordinates) {
  Dims values;
  for (const char letter : letters) values.push_back(coordinates.at(letter));
  return values;
}

std::string Only(const std::string& letters, const std::string& wanted) {
  std::string kept;
  std::copy_if(letters.begin(), letters.end(), std::back_inserter(kept),
               [&](char letter) { return wanted.find(letter) != std::string::npos; });
  return kept;
}

std::string Places(const std::string& letters, const std::string& wanted) {
  Dims places;
  for (const char letter : Only(wanted, letters)) places.push_back(letters.find(letter));
  return List(places);
}

class RaggedGenerator {
 public:
  explicit RaggedGenerator(uint64_t seed) : random_(seed) {}

  Model Generate() {
    const bool contracts = Below(2) == 0;
    const std::string batch = Below(3) == 0 ? "b" : "";
    const std::string left = Shuffled(batch + (contracts ? "rm" : "rk"));
    const std::string right = Shuffled(batch + (contracts ? "rn" : "gkn"));
    const std::string output = contracts ? "g" + batch + "mn" : batch + "rn";
    const std::string summed = contracts ? "r" : "k";
    const std::string listed = (Below(2) == 0 ? batch : "") + "g";
    extents_ = {{'b', 2},
                {'g', 1 + Below(6)},
                {'r', 1 + Below(330)},
                {'k', 1 + Below(20)},
                {'m', 1 + Below(9)},
                {'n', 2 + Below(20)}};
    const Array lhs = Operand(left, "bf16");
    const Array rhs = Operand(right, Below(3) == 0 ? "i4" : "bf16");
    const Array sizes = GroupSizes(Along(listed, extents_));
    const std::string operation = fmt::format(
        "\"chlo.ragged_dot\"({}, {}, {}) {{ragged_dot_dimension_numbers = #chlo.ragged_dot<"
        "lhs_batching_dimensions = [{}], rhs_batching_dimensions = [{}], "
        "lhs_contracting_dimensions = [{}], "
        "rhs_contracting_dimensions = [{}], lhs_ragged_dimensions = [{}], rhs_group_dimensions = "
        "[{}]>}}",
        lhs.name, rhs.name, sizes.name, Places(left, "b"), Places(right, "b"), Places(left, summed),
        Places(right, summed), Places(left, "r"), Places(right, "g"));
    const auto definition = [=, extents = extents_](const Dims& position) {
      Coordinates at;
      for (size_t i = 0; i < output.size(); ++i) at[output[i]] = position[i];
      const int64_t wanted_group = at['g'];
      int64_t sum = 0;
      int64_t start = 0;
      for (at['g'] = 0; at['g'] < extents.at('g');
           start += sizes.At(Along(listed, at)), ++at['g']) {
        const int64_t end = start + sizes.At(Along(listed, at));
        if (contracts ? at['g'] != wanted_group : at['r'] < start || at['r'] >= end) continue;
        const int64_t limit = contracts ? std::min(end, extents.at('r')) : extents.at('k');
        for (int64_t& i = at[summed[0]] = contracts ? start : 0; i < limit; ++i) {
          sum += lhs.At(Along(left, at)) * rhs.At(Along(right, at));
        }
      }
      return sum;
    };
    const std::vector<Array> results = {
        model_.Add(operation, {lhs, rhs, sizes}, "f32", Along(output, extents_), 0, definition)};
    return {model_.Finish(results), model_.arguments(), results};
  }

 private:
  int64_t Below(int64_t limit) { return random_() % limit; }

  std::string Shuffled(std::string letters) {
    for (size_t i = 1; i < letters.size(); ++i) std::swap(letters[i], letters[Below(i + 1)]);
    return letters;
  }

  Array Operand(const std::string& letters, const std::string& element) {
    const Dims shape = Along(letters, extents_);
    Data data(Count(shape));
    for (int64_t& value : data) value = Below(16) - 8;
    return model_.Argument(element, shape, std::move(data), 8, /*donated=*/false);
  }

  // Some are empty and some equal, and together they may fall short of the ragged size or pass it.
  Array GroupSizes(const Dims& shape) {
    const int64_t mean = extents_['r'] / extents_['g'] + 1;
    Data sizes(Count(shape));
    for (int64_t& size : sizes) size = Below(4) == 0 ? 0 : Below(3) == 0 ? mean : Below(3 * mean);
    if (shape.size() > 1 || Below(3) != 0)
      return model_.Argument("i32", shape, sizes, 0, /*donated=*/false);
    return model_.Add(fmt::format("stablehlo.constant dense<[{}]>", List(sizes)), {}, "i32", shape,
                      0, [sizes](const Dims& at) { return sizes[at[0]]; });
  }

  std::mt19937_64 random_;
  ModelWriter model_;
  Coordinates extents_;
};

}  // namespace

Model RandomRaggedDot(uint64_t seed) { return RaggedGenerator(seed).Generate(); }

}  // namespace tpuvp::differential
