#include "tests/firmware/compiler/differential/random_network.h"

#include <numeric>
#include <random>

#include "tests/firmware/compiler/differential/operations.h"
#include "tests/firmware/compiler/differential/windows.h"

namespace tpuvp::differential {
namespace {

// Every type holds numbers up to this one exactly, even on its way through an MXU.
constexpr int64_t kExactBound = 100;
constexpr int64_t kLargeImage = 3000;

class NetworkWriter {
 public:
  explicit NetworkWriter(uint64_t seed) : random_(seed) {}

  Model Write() {
    Dims sizes = {Between(1, 4)};
    const int64_t spatial = OneIn(2) ? 2 : Between(1, 3);
    for (int64_t d = 0; d < spatial; ++d) sizes.push_back(Between(1, 30 / spatial));
    sizes.push_back(OneIn(3) ? Between(1, 3) : Between(1, 20));
    places_ = Shuffled(sizes.size());
    x_ = NewArgument(Placed(sizes, places_), "f32");
    std::vector<Array> results;
    for (int64_t left = Between(1, 4); left > 0; --left) {
      if (OneIn(3)) Rearrange();
      OneIn(3) ? Pool() : Convolve();
      if (OneIn(3)) Centre();
      if (x_.bound > kExactBound)
        x_ = Binary(model_, "remainder", x_, model_.Constant(x_.element, x_.shape, kExactBound));
      if (left == 1 || OneIn(5)) results.push_back(x_);
    }
    return {model_.Finish(results), model_.arguments(), results};
  }

 private:
  int64_t Between(int64_t low, int64_t high) { return low + random_() % (high - low + 1); }
  bool OneIn(int64_t n) { return Between(1, n) == 1; }

  Dims Shuffled(int64_t count) {
    Dims order(count);
    std::iota(order.begin(), order.end(), 0);
    if (OneIn(3)) return order;
    for (int64_t i = 1; i < count; ++i) std::swap(order[i], order[Between(0, i)]);
    return order;
  }

  static Dims Placed(const Dims& values, const Dims& places) {
    Dims placed(values.size());
    for (size_t i = 0; i < values.size(); ++i) placed[places[i]] = values[i];
    return placed;
  }

  Array NewArgument(const Dims& shape, const std::string& element) {
    Data data(Count(shape));
    for (int64_t& value : data) value = Between(-4, 9);
    return model_.Argument(element, shape, std::move(data), 9, /*donated=*/false);
  }

  Window RandomWindow(int64_t input_size) {
    for (;;) {
      Window window;
      window.size = Between(1, x_.rank() == 5 ? 3 : 4);
      if (OneIn(3)) window.stride = Between(2, 3);
      if (OneIn(4)) window.dilation = Between(2, 3);
      if (OneIn(4) && Count(x_.shape) < kLargeImage) window.input_dilation = Between(2, 4);
      if (!OneIn(4)) window.low = Between(-1, 3);
      if (!OneIn(4)) window.high = Between(-1, 3);
      const int64_t places = window.Places(input_size);
      if (places > 0 && places <= 80 / (x_.rank() - 2)) return window;
    }
  }

  int64_t RandomDivisor(int64_t number) {
    int64_t divisor = OneIn(2) ? number : Between(1, number);
    while (number % divisor != 0) --divisor;
    return divisor;
  }

  void Convolve() {
    const int64_t rank = x_.rank();
    ConvolutionAttributes attributes{places_, Shuffled(rank), OneIn(2) ? places_ : Shuffled(rank)};
    const int64_t features = x_.shape[places_.back()];
    if (OneIn(3)) {
      attributes.feature_groups = RandomDivisor(features);
    } else if (OneIn(6)) {
      attributes.batch_groups = RandomDivisor(x_.shape[places_[0]]);
    }
    const int64_t groups = attributes.feature_groups * attributes.batch_groups;
    Dims sizes;
    for (int64_t d = 1; d < rank - 1; ++d)
      sizes.push_back(attributes.windows.emplace_back(RandomWindow(x_.shape[places_[d]])).size);
    sizes.push_back(features / attributes.feature_groups);
    sizes.push_back(groups * Between(1, std::max<int64_t>(20 / groups, 1)));
    const char* const elements[] = {"f32", "bf16", "f16", "i8", "i32"};
    const std::string element = elements[Between(0, 4)];
    const Array kernel = NewArgument(Placed(sizes, attributes.kernel), element);
    x_ = Convolution(model_, Convert(model_, x_, element), kernel, attributes,
                     element[0] == 'i' ? "i32" : "f32");
    places_ = attributes.output;
  }

  void Pool() {
    std::vector<Window> windows(x_.rank());
    for (int64_t d = 1; d < x_.rank() - 1; ++d)
      windows[places_[d]] = RandomWindow(x_.shape[places_[d]]);
    const bool has_gradient = OneIn(3) && Count(x_.shape) < kLargeImage;
    if (has_gradient) {
      for (int64_t d = 0; d < x_.rank(); ++d) {
        Window& window = windows[d];
        window.dilation = window.input_dilation = 1;
        while (window.Places(x_.shape[d]) < 1) ++window.high;
      }
    }
    const Array pooled = ReduceWindow(model_, OneIn(2) ? "add" : "maximum", x_, windows);
    x_ = has_gradient ? SelectAndScatter(model_, x_, pooled, windows) : pooled;
  }

  // As a batch norm or a layer norm does.
  void Centre() {
    const bool by_feature = OneIn(2);
    Dims reduced;
    Dims kept;
    for (int64_t d = 0; d < x_.rank(); ++d)
      ((d == places_.back()) == by_feature ? kept : reduced).push_back(d);
    const Array largest = Reduce(model_, "maximum", x_, reduced);
    x_ = Binary(model_, "subtract", x_, Broadcast(model_, largest, x_.shape, kept));
  }

  void Rearrange() {
    if (OneIn(3)) x_ = Reverse(model_, x_, Between(0, x_.rank() - 1));
    const Dims places = Shuffled(x_.rank());
    x_ = Transpose(model_, x_, Placed(places_, places));
    places_ = places;
  }

  std::mt19937_64 random_;
  ModelWriter model_;
  Array x_;
  // Of its batch, spatial and feature dimensions.
  Dims places_;
};

}  // namespace

Model RandomNetwork(uint64_t seed) { return NetworkWriter(seed).Write(); }

}  // namespace tpuvp::differential
