#include "tests/firmware/compiler/differential/operations.h"

#include <fmt/core.h>

#include <algorithm>

namespace tpuvp::differential {
namespace {

bool Has(const Dims& list, int64_t item) { return std::count(list.begin(), list.end(), item) != 0; }

Dims Pick(const Dims& values, const Dims& places) {
  Dims picked;
  for (const int64_t place : places) picked.push_back(values[place]);
  return picked;
}

Dims Others(int64_t rank, const Dims& first, const Dims& second = {}) {
  Dims others;
  for (int64_t d = 0; d < rank; ++d) {
    if (!Has(first, d) && !Has(second, d)) others.push_back(d);
  }
  return others;
}

void Place(const int64_t* values, const Dims& places, Dims& position) {
  for (size_t i = 0; i < places.size(); ++i) position[places[i]] = values[i];
}

int64_t Apply(const std::string& name, int64_t a, int64_t b) {
  if (name == "add") return a + b;
  if (name == "subtract") return a - b;
  if (name == "multiply") return a * b;
  if (name == "remainder") return a % b;
  return name == "maximum" ? std::max(a, b) : std::min(a, b);
}

std::string Region(const std::string& element, const std::string& operation,
                   const std::string& result) {
  return fmt::format(
      "({{\n^bb0(%a: tensor<{0}>, %b: tensor<{0}>):\n%c = stablehlo.{1} %a, %b : (tensor<{0}>, "
      "tensor<{0}>) -> "
      "tensor<{2}>\nstablehlo.return %c : tensor<{2}>\n}})",
      element, operation, result);
}

std::string NamesAfterComma(const std::vector<Array>& arrays) {
  std::string text;
  for (const Array& array : arrays) text += ", " + array.name;
  return text;
}

int64_t ClampedStart(const Array& start, int64_t size, int64_t window) {
  return std::clamp<int64_t>(start.At({}), 0, size - window);
}

// An operation that only moves elements of x, by `source`.
Array Move(ModelWriter& model, const std::string& text, const Array& x, const Dims& shape,
           const std::function<void(Dims&)>& source) {
  return model.Add("stablehlo." + text, {x}, x.element, shape, x.bound, [=](Dims at) {
    source(at);
    return x.At(at);
  });
}

}  // namespace

Array Convert(ModelWriter& model, const Array& x, const std::string& element) {
  if (x.element == element) return x;
  return model.Add("stablehlo.convert " + x.name, {x}, element, x.shape, x.bound,
                   [x](const Dims& at) { return x.At(at); });
}

Array Binary(ModelWriter& model, const std::string& name, const Array& a, const Array& b) {
  const int64_t bound = name == "multiply"    ? a.bound * b.bound
                        : name == "remainder" ? b.bound
                                              : a.bound + b.bound;
  return model.Add(fmt::format("stablehlo.{} {}, {}", name, a.name, b.name), {a, b}, a.element,
                   a.shape, bound, [=](const Dims& at) { return Apply(name, a.At(at), b.At(at)); });
}

Array SelectLess(ModelWriter& model, const Array& a, const Array& b, const Array& otherwise) {
  const Array less =
      model.Add(fmt::format("stablehlo.compare LT, {}, {}", a.name, b.name), {a, b}, "i1", a.shape,
                1, [=](const Dims& at) { return a.At(at) < b.At(at); });
  return model.Add(fmt::format("stablehlo.select {}, {}, {}", less.name, a.name, otherwise.name),
                   {less, a, otherwise}, a.element, a.shape, std::max(a.bound, otherwise.bound),
                   [=](const Dims& at) { return less.At(at) != 0 ? a.At(at) : otherwise.At(at); });
}

Array Iota(ModelWriter& model, const std::string& element, const Dims& shape, int64_t dimension) {
  return model.Add(fmt::format("stablehlo.iota dim = {}", dimension), {}, element, shape,
                   shape[dimension], [dimension](const Dims& at) { return at[dimension]; });
}

Array Broadcast(ModelWriter& model, const Array& x, const Dims& shape, const Dims& dimensions) {
  return Move(model, fmt::format("broadcast_in_dim {}, dims = [{}]", x.name, List(dimensions)), x,
              shape, [=](Dims& at) { at = Pick(at, dimensions); });
}

Array Transpose(ModelWriter& model, const Array& x, const Dims& order) {
  return Move(model, fmt::format("transpose {}, dims = [{}]", x.name, List(order)), x,
              Pick(x.shape, order), [=](Dims& at) { Place(Dims(at).data(), order, at); });
}

Array Reshape(ModelWriter& model, const Array& x, const Dims& shape) {
  const Array reshaped{"", "", shape, 0, x.data};
  return model.Add("stablehlo.reshape " + x.name, {x}, x.element, shape, x.bound,
                   [reshaped](const Dims& at) { return reshaped.At(at); });
}

Array Reverse(ModelWriter& model, const Array& x, int64_t dimension) {
  return Move(model, fmt::format("reverse {}, dims = [{}]", x.name, dimension), x, x.shape,
              [=](Dims& at) { at[dimension] = x.shape[dimension] - 1 - at[dimension]; });
}

Array Slice(ModelWriter& model, const Array& x, const Dims& starts, const Dims& limits,
            const Dims& strides) {
  Dims shape;
  std::string ranges;
  for (int64_t d = 0; d < x.rank(); ++d) {
    shape.push_back((limits[d] - starts[d] + strides[d] - 1) / strides[d]);
    ranges += fmt::format("{}{}:{}:{}", d == 0 ? "" : ", ", starts[d], limits[d], strides[d]);
  }
  return Move(model, fmt::format("slice {} [{}]", x.name, ranges), x, shape, [=](Dims& at) {
    for (size_t d = 0; d < at.size(); ++d) at[d] = starts[d] + at[d] * strides[d];
  });
}

Array Pad(ModelWriter& model, const Array& x, const Dims& low, const Dims& high,
          const Dims& interior) {
  constexpr int64_t kFill = 3;
  const Array fill = model.Constant(x.element, {}, kFill);
  Dims shape;
  for (int64_t d = 0; d < x.rank(); ++d) {
    shape.push_back(low[d] + x.shape[d] + std::max<int64_t>(x.shape[d] - 1, 0) * interior[d] +
                    high[d]);
  }
  return model.Add(fmt::format("stablehlo.pad {}, {}, low = [{}], high = [{}], interior = [{}]",
                               x.name, fill.name, List(low), List(high), List(interior)),
                   {x, fill}, x.element, shape, std::max(x.bound, kFill), [=](Dims at) {
                     for (size_t d = 0; d < at.size(); ++d) {
                       const int64_t moved = at[d] - low[d];
                       at[d] = moved / (interior[d] + 1);
                       if (moved < 0 || moved % (interior[d] + 1) != 0 || at[d] >= x.shape[d])
                         return kFill;
                     }
                     return x.At(at);
                   });
}

Array Concatenate(ModelWriter& model, const Array& a, const Array& b, int64_t dimension) {
  Dims shape = a.shape;
  shape[dimension] += b.shape[dimension];
  return model.Add(fmt::format("stablehlo.concatenate {}, {}, dim = {}", a.name, b.name, dimension),
                   {a, b}, a.element, shape, std::max(a.bound, b.bound), [=](Dims at) {
                     if (at[dimension] < a.shape[dimension]) return a.At(at);
                     at[dimension] -= a.shape[dimension];
                     return b.At(at);
                   });
}

Array DynamicSlice(ModelWriter& model, const Array& x, const std::vector<Array>& starts,
                   const Dims& sizes) {
  std::vector<Array> operands = starts;
  operands.insert(operands.begin(), x);
  return model.Add(fmt::format("stablehlo.dynamic_slice {}{}, sizes = [{}]", x.name,
                               NamesAfterComma(starts), List(sizes)),
                   operands, x.element, sizes, x.bound, [=](Dims at) {
                     for (size_t d = 0; d < at.size(); ++d)
                       at[d] += ClampedStart(starts[d], x.shape[d], sizes[d]);
                     return x.At(at);
                   });
}

Array DynamicUpdate(ModelWriter& model, const Array& x, const Array& update,
                    const std::vector<Array>& starts) {
  std::vector<Array> operands = starts;
  operands.insert(operands.begin(), {x, update});
  return model.Add(fmt::format("stablehlo.dynamic_update_slice {}, {}{}", x.name, update.name,
                               NamesAfterComma(starts)),
                   operands, x.element, x.shape, std::max(x.bound, update.bound),
                   [=](const Dims& at) {
                     Dims inside = at;
                     for (size_t d = 0; d < at.size(); ++d) {
                       inside[d] -= ClampedStart(starts[d], x.shape[d], update.shape[d]);
                       if (inside[d] < 0 || inside[d] >= update.shape[d]) return x.At(at);
                     }
                     return update.At(inside);
                   });
}

Array GatherRows(ModelWriter& model, const Array& x, const Array& rows) {
  Dims sizes = x.shape;
  sizes[0] = 1;
  Dims shape = x.shape;
  shape[0] = rows.shape[0];
  return model.Add(fmt::format("\"stablehlo.gather\"({}, {}) <{{dimension_numbers = "
                               "#stablehlo.gather<offset_dims = [{}], "
                               "collapsed_slice_dims = [0], start_index_map = [0], "
                               "index_vector_dim = 1>, slice_sizes = array<i64: {}>}}>",
                               x.name, rows.name, List(Others(x.rank(), {0})), List(sizes)),
                   {x, rows}, x.element, shape, x.bound, [=](Dims at) {
                     at[0] = std::clamp<int64_t>(rows.At({at[0], 0}), 0, x.shape[0] - 1);
                     return x.At(at);
                   });
}

Array ScatterAddRows(ModelWriter& model, const Array& x, const Array& rows, const Array& updates) {
  return model.Add(fmt::format("\"stablehlo.scatter\"({}, {}, {}) <{{scatter_dimension_numbers = "
                               "#stablehlo.scatter<update_window_dims = [{}], "
                               "inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], "
                               "index_vector_dim = 1>}}> {}",
                               x.name, rows.name, updates.name, List(Others(x.rank(), {0})),
                               Region(x.element, "add", x.element)),
                   {x, rows, updates}, x.element, x.shape, x.bound + rows.shape[0] * updates.bound,
                   [=](const Dims& at) {
                     int64_t sum = x.At(at);
                     Dims from = at;
                     for (from[0] = 0; from[0] < rows.shape[0]; ++from[0]) {
                       if (rows.At({from[0], 0}) == at[0]) sum += updates.At(from);
                     }
                     return sum;
                   });
}

Array Sort(ModelWriter& model, const Array& x, int64_t dimension) {
  return model.Add(
      fmt::format("\"stablehlo.sort\"({}) <{{dimension = {} : i64, is_stable = true}}> {}", x.name,
                  dimension, Region(x.element, "compare LT,", "i1")),
      {x}, x.element, x.shape, x.bound, [=](const Dims& at) {
        Data line;
        Dims from = at;
        for (from[dimension] = 0; from[dimension] < x.shape[dimension]; ++from[dimension])
          line.push_back(x.At(from));
        std::sort(line.begin(), line.end());
        return line[at[dimension]];
      });
}

Array Reduce(ModelWriter& model, const std::string& name, const Array& x, const Dims& dimensions) {
  const int64_t start = name == "add" ? 0 : -x.bound;
  const Array init = model.Constant(x.element, {}, start);
  const Dims kept = Others(x.rank(), dimensions);
  const Dims sizes = Pick(x.shape, dimensions);
  return model.Add(
      fmt::format("stablehlo.reduce({} init: {}) applies stablehlo.{} across dimensions = [{}]",
                  x.name, init.name, name, List(dimensions)),
      {x, init}, x.element, Pick(x.shape, kept), x.bound * (name == "add" ? Count(sizes) : 1),
      [=](const Dims& at) {
        Dims from(x.rank());
        Place(at.data(), kept, from);
        int64_t total = start;
        ForEachPosition(sizes, [&](const Dims& inner) {
          Place(inner.data(), dimensions, from);
          total = Apply(name, total, x.At(from));
        });
        return total;
      });
}

Array Dot(ModelWriter& model, const Array& a, const Array& b, const DotDimensions& d,
          const std::string& element) {
  const Dims rows = Others(a.rank(), d.lhs_batch, d.lhs_contracting);
  const Dims columns = Others(b.rank(), d.rhs_batch, d.rhs_contracting);
  const Dims depth = Pick(a.shape, d.lhs_contracting);
  Dims shape = Pick(a.shape, d.lhs_batch);
  for (const Dims& part : {Pick(a.shape, rows), Pick(b.shape, columns)})
    shape.insert(shape.end(), part.begin(), part.end());
  return model.Add(fmt::format("stablehlo.dot_general {}, {}, batching_dims = [{}] x [{}], "
                               "contracting_dims = [{}] x [{}]",
                               a.name, b.name, List(d.lhs_batch), List(d.rhs_batch),
                               List(d.lhs_contracting), List(d.rhs_contracting)),
                   {a, b}, element, shape, a.bound * b.bound * Count(depth), [=](const Dims& at) {
                     Dims left(a.rank());
                     Dims right(b.rank());
                     Place(at.data(), d.lhs_batch, left);
                     Place(at.data(), d.rhs_batch, right);
                     Place(at.data() + d.lhs_batch.size(), rows, left);
                     Place(at.data() + d.lhs_batch.size() + rows.size(), columns, right);
                     int64_t sum = 0;
                     ForEachPosition(depth, [&](const Dims& k) {
                       Place(k.data(), d.lhs_contracting, left);
                       Place(k.data(), d.rhs_contracting, right);
                       sum += a.At(left) * b.At(right);
                     });
                     return sum;
                   });
}

}  // namespace tpuvp::differential
