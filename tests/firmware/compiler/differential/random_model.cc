#include "tests/firmware/compiler/differential/random_model.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <random>

#include "tests/firmware/compiler/differential/operations.h"
#include "tests/firmware/compiler/differential/windows.h"

namespace tpuvp::differential {
namespace {

// Within this, a value is exact in every type, and so are the sums of products that follow.
constexpr int64_t kBound = 20;
constexpr int64_t kMaxElements = 24000;
constexpr int64_t kMaxProducts = 400000;
constexpr int64_t kMaxRank = 5;
constexpr int64_t kLargestInt4 = 7;

class Generator {
 public:
  Generator(uint64_t seed, std::string first_element)
      : random_(seed), first_element_(std::move(first_element)) {}

  Model Generate() {
    pool_.push_back(NewArgument(RandomShape(), first_element_));
    for (int64_t left = Between(3, 14); left > 0; --left) Grow();
    const std::vector<Array> results = {pool_.back(), Any(), Any()};
    return {model_.Finish(results), model_.arguments(), results};
  }

 private:
  int64_t Between(int64_t low, int64_t high) { return low + random_() % (high - low + 1); }
  bool OneIn(int64_t n) { return Between(1, n) == 1; }
  template <typename T>
  T OneOf(const std::vector<T>& items) {
    return items[Between(0, items.size() - 1)];
  }
  // Recent values are likelier, so that chains form.
  Array Any() { return OneIn(3) ? OneOf(pool_) : pool_.back(); }

  Dims Shuffled(int64_t count) {
    Dims order(count);
    std::iota(order.begin(), order.end(), 0);
    for (int64_t i = 1; i < count; ++i) std::swap(order[i], order[Between(0, i)]);
    return order;
  }

  int64_t RandomSize() {
    return OneIn(60) ? 0 : OneOf<int64_t>({1, 2, 3, 4, 5, 6, 8, 12, 17, 32, 33, 64, 129, 300});
  }

  Dims RandomShape() {
    for (;;) {
      Dims shape(Between(1, 4));
      for (int64_t& size : shape) size = RandomSize();
      if (Count(shape) <= kMaxElements) return shape;
    }
  }

  Array NewArgument(const Dims& shape, const std::string& element) {
    Data data(Count(shape));
    for (int64_t& value : data)
      value = std::min(Between(-4, 9), element == "i4" ? kLargestInt4 : kBound);
    return model_.Argument(element, shape, std::move(data), 9, OneIn(2));
  }

  // For arithmetic, whose results only wide types hold exactly.
  Array Wide(const Array& x) {
    return x.element == "f32" || x.element == "i32"
               ? x
               : Convert(model_, x, OneOf<std::string>({"f32", "i32"}));
  }

  Array Bounded(const Array& x) {
    return x.bound <= kBound ? x
                             : Binary(model_, "remainder", x,
                                      model_.Constant(x.element, x.shape, Between(7, kBound)));
  }

  // An earlier value of this shape, or a new one, perhaps broadcast.
  Array Like(const Dims& shape, const std::string& element) {
    // Other values may not fit.
    if (element == "i4") return NewArgument(shape, element);
    for (const int64_t place : Shuffled(pool_.size())) {
      if (pool_[place].shape == shape && !OneIn(3)) return Convert(model_, pool_[place], element);
    }
    if (!shape.empty() && OneIn(5)) {
      return Convert(model_, Bounded(Iota(model_, "i32", shape, Between(0, shape.size() - 1))),
                     element);
    }
    Dims sizes;
    Dims kept;
    for (size_t d = 0; d < shape.size(); ++d) {
      if (OneIn(4)) continue;
      sizes.push_back(shape[d]);
      kept.push_back(d);
    }
    return Broadcast(model_, NewArgument(sizes, element), shape, kept);
  }

  std::vector<Array> Starts(int64_t count) {
    std::vector<Array> starts;
    while (count-- > 0) {
      starts.push_back(counter_ && OneIn(2) ? *counter_
                       : OneIn(2)           ? model_.Constant("i32", {}, Between(-1, 3))
                                            : Like({}, "i32"));
    }
    return starts;
  }

  Dims Each(const Array& x, const std::function<int64_t(int64_t size)>& choose) {
    Dims values;
    for (const int64_t size : x.shape) values.push_back(choose(size));
    return values;
  }

  Dims Smaller(const Array& x) {
    return Each(x, [&](int64_t size) { return OneIn(2) || size == 0 ? size : Between(1, size); });
  }

  Array Arithmetic(const Array& any) {
    const Array x = OneIn(6) && any.element == "i64" ? any : Wide(any);
    if (OneIn(5)) return SelectLess(model_, x, Like(x.shape, x.element), Like(x.shape, x.element));
    return Binary(model_, OneOf<std::string>({"add", "subtract", "multiply", "maximum", "minimum"}),
                  x, Like(x.shape, x.element));
  }

  Array RandomReshape(const Array& x) {
    Dims shape(Between(1, 4), 1);
    int64_t left = Count(x.shape);
    if (left == 0) shape[0] = 0;
    for (int64_t factor = 2; left > 1; ++factor) {
      for (; left % factor == 0; left /= factor) shape[Between(0, shape.size() - 1)] *= factor;
    }
    return Reshape(model_, x, shape);
  }

  Array RandomReduce(const Array& any) {
    const Array x = Wide(any);
    Dims reduced;
    Dims kept;
    for (int64_t d = 0; d < x.rank(); ++d) (OneIn(2) ? reduced : kept).push_back(d);
    Array total = Bounded(Reduce(model_, OneIn(2) ? "add" : "maximum", x, reduced));
    return OneIn(3) ? total
                    : Binary(model_, "subtract", x, Broadcast(model_, total, x.shape, kept));
  }

  Array RandomWindow(const Array& any) {
    const Array x = Wide(any);
    Dims window(x.rank(), 1);
    Dims strides = window;
    Dims low(x.rank());
    const int64_t d = Between(0, x.rank() - 1);
    if (OneIn(2) && Count(x.shape) * x.shape[d] <= kMaxProducts) {
      window[d] = x.shape[d];
      low[d] = window[d] - 1;
    } else {
      for (const int64_t along : {d, Between(0, x.rank() - 1)}) {
        window[along] = std::min(Between(2, 3), x.shape[along]);
        strides[along] = Between(1, 2);
        low[along] = Between(0, 1);
      }
    }
    std::vector<Window> windows;
    for (int64_t i = 0; i < x.rank(); ++i) windows.push_back({window[i], strides[i], low[i]});
    return ReduceWindow(model_, "add", x, windows);
  }

  Array RandomDot(const Array& x) {
    const std::string element = OneOf<std::string>({"bf16", "f16", "f32", "i8", "i32"});
    DotDimensions dimensions;
    Dims sizes;
    for (const int64_t d : Shuffled(x.rank())) {
      if (OneIn(3) && !dimensions.lhs_contracting.empty()) continue;
      (OneIn(4) ? dimensions.lhs_batch : dimensions.lhs_contracting).push_back(d);
    }
    for (const Dims* list : {&dimensions.lhs_batch, &dimensions.lhs_contracting}) {
      for (const int64_t d : *list) sizes.push_back(x.shape[d]);
    }
    int64_t depth = 1;
    for (const int64_t d : dimensions.lhs_contracting) depth *= std::max<int64_t>(x.shape[d], 1);
    for (int64_t columns = 1, tries = 0; tries < 2 && static_cast<int64_t>(sizes.size()) < kMaxRank;
         ++tries) {
      const int64_t size = RandomSize();
      const int64_t products = std::max<int64_t>(Count(x.shape), 300) * columns * size;
      if (products > kMaxProducts || products / depth > kMaxElements) continue;
      sizes.push_back(size);
      columns *= std::max<int64_t>(size, 1);
    }
    const Dims places = Shuffled(sizes.size());
    Dims shape(sizes.size());
    for (size_t i = 0; i < sizes.size(); ++i) shape[places[i]] = sizes[i];
    const auto contracting = places.begin() + dimensions.lhs_batch.size();
    dimensions.rhs_batch.assign(places.begin(), contracting);
    dimensions.rhs_contracting.assign(contracting, contracting + dimensions.lhs_contracting.size());
    return Dot(model_, Convert(model_, x, element), Like(shape, element), dimensions,
               element[0] == 'i' ? "i32" : "f32");
  }

  Array RandomConvolution() {
    const Array x = Like({Between(1, 2), Between(5, 12), Between(5, 12), Between(1, 9)}, "f32");
    const Array kernel =
        NewArgument({Between(1, 3), Between(1, 3), x.shape[3], Between(1, 20)}, "f32");
    Window window;
    window.stride = Between(1, 2);
    window.low = window.high = Between(0, 2);
    window.dilation = Between(1, 2);
    const Dims plain = {0, 1, 2, 3};
    ConvolutionAttributes attributes{plain, plain, plain, {window, window}};
    for (const int d : {0, 1}) attributes.windows[d].size = kernel.shape[d];
    return Convolution(model_, x, kernel, attributes, x.element);
  }

  // Inside a region: a few more operations, then a value like `like`.
  Array GrowLike(const Array& like) {
    for (int64_t left = Between(0, 3); left > 0; --left) Grow();
    if (like.rank() == 0 || OneIn(2)) return Like(like.shape, like.element);
    return DynamicUpdate(model_, like, Like(Smaller(like), like.element), Starts(like.rank()));
  }

  template <typename Result>
  Result InRegion(const std::function<Result()>& write) {
    const std::vector<Array> pool = pool_;
    const std::optional<Array> counter = counter_;
    ++depth_;
    Result result = write();
    --depth_;
    pool_ = pool;
    counter_ = counter;
    return result;
  }

  Array RandomLoop(const Array& x) {
    std::vector<Array> carries = {x, OneIn(2) ? Like(x.shape, x.element) : Any()};
    for (Array& carry : carries) carry.bound = kBound;
    const std::vector<Array> results = model_.Loop(
        Between(0, 3), carries, [&](const Array& counter, const std::vector<Array>& inside) {
          return InRegion<std::vector<Array>>([&] {
            counter_ = counter;
            pool_.insert(pool_.end(), inside.begin(), inside.end());
            return std::vector<Array>{GrowLike(inside[0]), GrowLike(inside[1])};
          });
        });
    pool_.insert(pool_.end(), results.rbegin(), results.rend() - 1);
    return results[0];
  }

  Array RandomCase(Array x) {
    x.bound = kBound;
    const std::function<Array()> branch = [&] {
      return InRegion<Array>([&] { return GrowLike(x); });
    };
    return model_.Case(Starts(1)[0], x, std::vector(Between(1, 3), branch));
  }

  // Operations on a tensor with at least one axis.
  Array RandomOnAxes(const Array& x) {
    const int64_t d = Between(0, x.rank() - 1);
    const bool small = Count(x.shape) * 4 <= kMaxElements;
    const bool empty = Count(x.shape) == 0;
    Dims shape = x.shape;
    switch (Between(0, 11)) {
      case 0:
        return Reverse(model_, x, d);
      case 1: {
        const Dims starts =
            Each(x, [&](int64_t size) { return OneIn(2) ? 0 : Between(0, size / 2); });
        return Slice(model_, x, starts, x.shape,
                     Each(x, [&](int64_t) { return OneIn(3) ? Between(2, 3) : 1; }));
      }
      case 2: {
        const auto some = [&](int64_t size) {
          return small && size > 3 && OneIn(2) ? Between(-1, 2) : 0;
        };
        Dims interior(x.rank());
        interior[d] = small && OneIn(3) ? 1 : 0;
        return Pad(model_, x, Each(x, some), Each(x, some), interior);
      }
      case 3:
        shape[d] = small ? Between(0, shape[d] + 1) : 1;
        return Concatenate(model_, x, Like(shape, x.element), d);
      case 4:
        return DynamicSlice(model_, x, Starts(x.rank()), Smaller(x));
      case 5:
        return DynamicUpdate(model_, x, Like(Smaller(x), x.element), Starts(x.rank()));
      case 6:
        return empty ? x : GatherRows(model_, x, Like({Between(1, shape[0] + 1), 1}, "i32"));
      case 7: {
        if (empty) return x;
        const Array wide = Wide(x);
        shape[0] = std::min(shape[0], Between(1, 4));
        return ScatterAddRows(model_, wide, Like({shape[0], 1}, "i32"), Like(shape, wide.element));
      }
      case 8:
        return shape[d] <= 33 && small ? Sort(model_, Convert(model_, x, "i32"), d) : x;
      case 9:
        return empty ? x : RandomWindow(x);
      default:
        return Transpose(model_, x, Shuffled(x.rank()));
    }
  }

  Array RandomOperation(const Array& x) {
    switch (Between(0, 19)) {
      case 0:
      case 1:
      case 2:
        return Arithmetic(x);
      case 3:
        return Convert(model_, x,
                       OneOf<std::string>({"f32", "bf16", "f16", "i8", "i16", "i32", "i64"}));
      case 4:
      case 5:
        return RandomReshape(x);
      case 6:
      case 7:
        return RandomReduce(x);
      case 8:
      case 9:
      case 10:
        return RandomDot(x);
      case 11:
        return OneIn(2) ? RandomConvolution() : NewArgument(RandomShape(), "bf16");
      case 12:
        return depth_ == 2 ? x : OneIn(3) ? RandomCase(x) : RandomLoop(x);
      default:
        return x.rank() == 0 ? Like(RandomShape(), x.element) : RandomOnAxes(x);
    }
  }

  void Grow() {
    const Array grown = Bounded(RandomOperation(Any()));
    if (Count(grown.shape) <= 2 * kMaxElements && grown.rank() <= kMaxRank) pool_.push_back(grown);
  }

  std::mt19937_64 random_;
  std::string first_element_;
  ModelWriter model_;
  // The values in scope.
  std::vector<Array> pool_;
  std::optional<Array> counter_;
  int depth_ = 0;
};

}  // namespace

Model RandomModel(uint64_t seed) { return Generator(seed, "f32").Generate(); }
Model RandomModelOfInt4(uint64_t seed) { return Generator(seed, "i4").Generate(); }

}  // namespace tpuvp::differential
