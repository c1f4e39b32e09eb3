#include "tests/firmware/compiler/differential/random_indexing.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "tests/firmware/compiler/differential/operations.h"

namespace tpuvp::differential {
namespace {

bool Holds(const Dims& list, int64_t item) { return std::count(list.begin(), list.end(), item); }

int64_t OffsetIn(const Dims& shape, const Dims& position) {
  int64_t offset = 0;
  for (size_t d = 0; d < shape.size(); ++d) offset = offset * shape[d] + position[d];
  return offset;
}

// The dimension numbers of a gather or a scatter, as the specification names a gather's.
struct Indexing {
  Dims sizes, offset_dims, collapsed, batching, index_map;
  Dims windows_shape;  // Of the result or the updates.
  Array indices;

  // The window's start, not yet clamped, and the place in it.
  std::pair<Dims, Dims> Locate(const Dims& at) const {
    Dims batch, start(sizes.size()), within(sizes.size());
    for (size_t d = 0; d < at.size(); ++d) {
      if (!Holds(offset_dims, d)) batch.push_back(at[d]);
    }
    for (size_t d = 0, next = 0; d < sizes.size(); ++d) {
      if (!Holds(collapsed, d) && !Holds(batching, d)) within[d] = at[offset_dims[next++]];
    }
    if (!batching.empty()) start[0] = batch[0];
    batch.push_back(0);
    for (size_t i = 0; i < index_map.size(); ++i, ++batch.back())
      start[index_map[i]] = indices.At(batch);
    return {start, within};
  }
};

class IndexingWriter {
 public:
  explicit IndexingWriter(uint64_t seed) : random_(seed) {}

  Model Write() {
    const int64_t kind = Between(0, 6);
    const std::vector<Array> results = kind < 2   ? std::vector{Used(Gather())}
                                       : kind < 5 ? std::vector{Scatter()}
                                       : kind < 6 ? SortWithPayload()
                                                  : TopK();
    return {model_.Finish(results), model_.arguments(), results};
  }

 private:
  int64_t Between(int64_t low, int64_t high) { return low + random_() % (high - low + 1); }
  bool OneIn(int count) { return random_() % count == 0; }
  template <typename Item>
  Item OneOf(const std::vector<Item>& items) {
    return items[random_() % items.size()];
  }
  std::string Element() { return OneOf<std::string>({"f32", "bf16", "f16", "i16", "i32", "i64"}); }

  Array Argument(const std::string& element, const Dims& shape, int64_t low, int64_t high) {
    Data data(Count(shape));
    for (int64_t& value : data) value = Between(low, high);
    return model_.Argument(element, shape, std::move(data), std::max(-low, high), OneIn(2));
  }

  // Half are computed, so that they may lie on chip or be fused.
  Array Operand(const std::string& element, const Dims& shape, int64_t bound) {
    const Array given = Argument(element, shape, -bound, bound);
    return OneIn(2) ? given
                    : Binary(model_, "maximum", given, model_.Constant(element, shape, 1 - bound));
  }

  Dims TableShape() {
    Dims shape(Between(1, 3));
    for (int64_t& size : shape) size = Between(1, 6);
    shape[Between(0, shape.size() - 1)] = OneOf<int64_t>({2, 17, 150, 600, 3000});
    if (Count(shape) < 1000 && OneIn(2)) shape.push_back(OneOf<int64_t>({9, 70, 130}));
    return shape;
  }

  Indexing RandomIndexingOf(const Dims& shape) {
    const int64_t rank = shape.size();
    Indexing map;
    map.sizes = shape;
    if (rank > 1 && shape[0] < 20 && OneIn(3)) map.batching = {0};
    const int64_t surely = Between(map.batching.size(), rank - 1);
    int64_t longest = 1;
    Dims window;
    for (int64_t d = 0; d < rank; ++d) {
      const bool is_indexed = !Holds(map.batching, d) && (d == surely || OneIn(5));
      if (Holds(map.batching, d) || is_indexed) map.sizes[d] = 1;
      if (is_indexed) {
        map.index_map.insert(OneIn(2) ? map.index_map.begin() : map.index_map.end(), d);
        longest = std::max(longest, shape[d]);
      }
      if (is_indexed && !OneIn(4)) {
        map.collapsed.push_back(d);
      } else if (!Holds(map.batching, d)) {
        if (is_indexed || OneIn(6)) map.sizes[d] = Between(1, std::min<int64_t>(shape[d], 5));
        window.push_back(map.sizes[d]);
      }
    }
    Dims batch = map.batching.empty() ? Dims{} : Dims{shape[0]};
    batch.push_back(std::clamp<int64_t>(30000 / Count(window) / Count(batch), 1,
                                        OneOf<int64_t>({2, 7, 40, 600})));
    for (size_t b = 0, w = 0; b + w < batch.size() + window.size();) {
      const bool is_window = w < window.size() && (b == batch.size() || OneIn(3));
      if (is_window) map.offset_dims.push_back(b + w);
      map.windows_shape.push_back(is_window ? window[w++] : batch[b++]);
    }
    batch.push_back(map.index_map.size());
    // Few different ones, so that they repeat, or all and some out of range.
    map.indices = Argument(OneIn(4) ? "i64" : "i32", batch, -1, OneIn(2) ? 4 : longest);
    return map;
  }

  Array Gather() {
    const Array x = Operand(Element(), TableShape(), 100);
    const Indexing map = RandomIndexingOf(x.shape);
    const std::string text = fmt::format(
        "\"stablehlo.gather\"({}, {}) <{{dimension_numbers = #stablehlo.gather<offset_dims = [{}], "
        "collapsed_slice_dims = [{}], operand_batching_dims = [{}], start_indices_batching_dims = "
        "[{}], start_index_map = [{}], index_vector_dim = {}>, slice_sizes = array<i64: {}>}}>",
        x.name, map.indices.name, List(map.offset_dims), List(map.collapsed), List(map.batching),
        List(map.batching), List(map.index_map), map.indices.rank() - 1, List(map.sizes));
    return model_.Add(text, {x, map.indices}, x.element, map.windows_shape, x.bound,
                      [=](const Dims& at) {
                        auto [start, within] = map.Locate(at);
                        for (size_t d = 0; d < start.size(); ++d) {
                          within[d] += std::clamp<int64_t>(start[d], 0, x.shape[d] - map.sizes[d]);
                        }
                        return x.At(within);
                      });
  }

  // A lookup fuses with some of these, and must not with others.
  Array Used(const Array& x) {
    switch (Between(0, 4)) {
      case 0:
        return Binary(model_, "add", x, Operand(x.element, x.shape, 9));
      case 1:
        return Reduce(model_, "maximum", x, {Between(0, x.rank() - 1)});
      case 2:
        return Binary(model_, "add", Reverse(model_, x, 0), x);
      default:
        return x;
    }
  }

  // Two of the regions tell the order of the updates.
  Array Scatter() {
    const Array x = Operand(Element(), TableShape(), 9);
    const Indexing map = RandomIndexingOf(x.shape);
    const Array updates = Operand(x.element, map.windows_shape, 2);
    const auto name = OneOf<std::string>({"add", "subtract", "replace"});
    const std::string body =
        name == "replace"
            ? "stablehlo.return %new"
            : fmt::format("%r = stablehlo.{} %new, %old : tensor<{}>\nstablehlo.return %r", name,
                          x.element);
    const std::string text = fmt::format(
        "\"stablehlo.scatter\"({0}, {1}, {2}) <{{scatter_dimension_numbers = "
        "#stablehlo.scatter<update_window_dims = [{3}], inserted_window_dims = [{4}], "
        "input_batching_dims = [{5}], scatter_indices_batching_dims = [{5}], "
        "scatter_dims_to_operand_dims = [{6}], index_vector_dim = {7}>}}> ({{\n"
        "^bb0(%old: tensor<{8}>, %new: tensor<{8}>):\n{9} : tensor<{8}>\n}})",
        x.name, map.indices.name, updates.name, List(map.offset_dims), List(map.collapsed),
        List(map.batching), List(map.index_map), map.indices.rank() - 1, x.element, body);
    const int64_t old_factor = name == "add" ? 1 : name == "subtract" ? -1 : 0;
    const auto result = std::make_shared<Data>();
    return model_.Add(text, {x, map.indices, updates}, x.element, x.shape, 256,
                      [=](const Dims& at) {
                        if (result->empty()) *result = Scattered(x, map, updates, old_factor);
                        return (*result)[OffsetIn(x.shape, at)];
                      });
  }

  // A window at a time, in the order of the indices.
  static Data Scattered(const Array& x, const Indexing& map, const Array& updates,
                        int64_t old_factor) {
    std::vector<std::pair<Dims, Dims>> by_window;
    ForEachPosition(updates.shape, [&](const Dims& at) {
      Dims batch = at;
      for (const int64_t d : map.offset_dims) batch[d] = 0;
      by_window.emplace_back(batch, at);
    });
    std::sort(by_window.begin(), by_window.end());
    Data result = *x.data;
    for (const auto& [batch, at] : by_window) {
      auto [start, within] = map.Locate(at);
      bool is_in_range = true;
      for (size_t d = 0; d < start.size(); ++d) {
        is_in_range = is_in_range && start[d] >= 0 && start[d] + map.sizes[d] <= x.shape[d];
        within[d] += start[d];
      }
      if (!is_in_range) continue;
      int64_t& element = result[OffsetIn(x.shape, within)];
      element = updates.At(at) + old_factor * element;
    }
    return result;
  }

  Dims ListsShape(int64_t dimension) {
    Dims shape = {Between(1, 3), Between(1, 3)};
    shape[dimension] = OneOf<int64_t>({1, 2, 5, 32, 100, 1024, 2500, 5003});
    if (shape[dimension] <= 100 && OneIn(2)) shape[1 - dimension] = Between(4, 150);
    return shape;
  }

  // Where each element of a stable sort by falling key came from.
  static ModelWriter::Definition OriginsInSorted(const Array& keys, int64_t dimension) {
    const auto orders = std::make_shared<std::vector<Dims>>(keys.shape[1 - dimension]);
    return [=](const Dims& at) {
      Dims& order = (*orders)[at[1 - dimension]];
      const auto key_at = [&](int64_t position) {
        Dims from = at;
        from[dimension] = position;
        return keys.At(from);
      };
      if (order.empty()) {
        order.resize(keys.shape[dimension]);
        std::iota(order.begin(), order.end(), 0);
        std::stable_sort(order.begin(), order.end(),
                         [&](int64_t a, int64_t b) { return key_at(a) > key_at(b); });
      }
      return order[at[dimension]];
    };
  }

  static ModelWriter::Definition Taking(const Array& x, int64_t dimension,
                                        const ModelWriter::Definition& origins) {
    return [=](Dims at) {
      at[dimension] = origins(at);
      return x.At(at);
    };
  }

  // One result of the operation that was written as %several.
  Array ResultOf(size_t index, const Array& like, const ModelWriter::Definition& definition) {
    return model_.Add(fmt::format("stablehlo.reshape %several#{}", index), {like}, like.element,
                      like.shape, like.bound, definition);
  }

  std::vector<Array> SortWithPayload() {
    const int64_t dimension = Between(0, 1);
    const Dims shape = ListsShape(dimension);
    std::vector<Array> arrays(shape[dimension] <= 32 && OneIn(3) ? 8 : Between(1, 3));
    std::string names, parameters, types;
    for (size_t i = 0; i < arrays.size(); ++i) {
      const Array& array = arrays[i] = Operand(Element(), shape, i == 0 && OneIn(2) ? 3 : 200);
      const char* const comma = i == 0 ? "" : ", ";
      names += comma + array.name;
      types += comma + array.type();
      parameters +=
          fmt::format("{0}%a{1}: tensor<{2}>, %b{1}: tensor<{2}>", comma, i, array.element);
    }
    model_.Write(fmt::format(
        "%several:{0} = \"stablehlo.sort\"({1}) <{{dimension = {2} : i64, is_stable = true}}> ({{\n"
        "^bb0({3}):\n%r = stablehlo.compare GT, %a0, %b0 : (tensor<{4}>, tensor<{4}>) -> "
        "tensor<i1>\n"
        "stablehlo.return %r : tensor<i1>\n}}) : ({5}) -> ({5})\n",
        arrays.size(), names, dimension, parameters, arrays[0].element, types));
    const ModelWriter::Definition origins = OriginsInSorted(arrays[0], dimension);
    for (size_t i = 0; i < arrays.size(); ++i) {
      arrays[i] = ResultOf(i, arrays[i], Taking(arrays[i], dimension, origins));
    }
    return arrays;
  }

  std::vector<Array> TopK() {
    const Array x = Operand(Element(), ListsShape(1), OneIn(2) ? 3 : 200);
    Array values = x;
    values.shape[1] = Between(1, std::min<int64_t>(x.shape[1], OneIn(2) ? 4 : 40));
    Array positions = values;
    positions.element = "i32";
    model_.Write(fmt::format("%several:2 = chlo.top_k({}, k = {}) : {} -> ({}, {})\n", x.name,
                             values.shape[1], x.type(), values.type(), positions.type()));
    const ModelWriter::Definition origins = OriginsInSorted(x, 1);
    return {ResultOf(0, values, Taking(x, 1, origins)), ResultOf(1, positions, origins)};
  }

  std::mt19937_64 random_;
  ModelWriter model_;
};

}  // namespace

Model RandomIndexing(uint64_t seed) { return IndexingWriter(seed).Write(); }

}  // namespace tpuvp::differential
