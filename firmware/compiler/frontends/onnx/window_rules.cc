// Convolutions and pools. ONNX has the channels before the spatial dimensions, and the MXUs want
// them last.

#include <algorithm>

#include "firmware/compiler/frontends/onnx/operands.h"
#include "firmware/compiler/frontends/onnx/quantization.h"
#include "firmware/compiler/frontends/onnx/stored_tensors.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/convolution.h"
#include "firmware/compiler/frontends/tensor/reduction.h"
#include "firmware/compiler/frontends/tensor/window_reductions.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler::onnx {
namespace {

using Windows = std::vector<Window>;

// Twice this and a window's span stay far from overflowing.
constexpr int64_t kMaxSpatialSize = INT32_MAX;
constexpr int kMaxSpatialRank = 5;

Shape SpatialSizes(const Tensor& x) {
  x.Require(x.rank() >= 3 && x.rank() <= kMaxSpatialRank + 2,
            "it needs a batch, channels and from 1 to 5 spatial dimensions");
  Shape sizes(x.shape().begin() + 2, x.shape().end());
  x.Require(*std::max_element(sizes.begin(), sizes.end()) <= kMaxSpatialSize,
            "a spatial dimension has 2^31 elements or more");
  return sizes;
}

int64_t SpanOf(const Window& window) { return (window.size - 1) * window.dilation + 1; }

std::string_view AutoPad(const Call& call) {
  return call.Choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
}

bool PadsToSame(const Call& call) { return AutoPad(call).substr(0, 4) == "SAME"; }

// An odd element goes after the input for SAME_UPPER, and otherwise before it.
Padding SharedOut(const Call& call, int64_t total) {
  const int64_t half = total >> 1;
  return AutoPad(call) == "SAME_UPPER" ? Padding{half, total - half} : Padding{total - half, half};
}

// With the explicit pads only.
Windows StatedWindows(const Call& call, const Shape& kernel) {
  const size_t count = SpatialSizes(call[0]).size();
  call.Require(kernel.size() == count, "the kernel's rank does not match the input's");
  const Shape strides = call.Sizes("strides", count, 1);
  const Shape dilations = call.Sizes("dilations", count, 1);
  const Shape pads = call.Sizes("pads", 2 * count, 0);
  Windows windows;
  for (size_t i = 0; i < count; ++i) {
    call.Require(kernel[i] > 0 && strides[i] > 0 && dilations[i] > 0,
                 "kernel sizes, strides and dilations must be positive");
    windows.push_back({kernel[i], strides[i], dilations[i], {pads[i], pads[count + i]}});
    call.Require(SpanOf(windows[i]) <= kMaxSpatialSize, "a window spans 2^31 elements or more");
  }
  return windows;
}

Windows WindowsOf(const Call& call, const Shape& kernel) {
  Windows windows = StatedWindows(call, kernel);
  for (size_t i = 0; i < windows.size() && PadsToSame(call); ++i) {
    const int64_t size = call[0].size(2 + i);
    const int64_t last_start = (CeilDiv(size, windows[i].stride) - 1) * windows[i].stride;
    windows[i].padding =
        SharedOut(call, std::max<int64_t>(last_start + SpanOf(windows[i]) - size, 0));
  }
  return windows;
}

Dimensions ChannelsLast(int rank) { return Concatenated(Concatenated({0}, Range(2, rank)), {1}); }

// From [output, input, taps...] to [taps..., input, output].
Tensor TapsFirst(const Tensor& kernel) {
  return StoredAsViewed(Transpose(kernel, Concatenated(Range(2, kernel.rank()), {1, 0})));
}

// For a channels-last input and a taps-first kernel.
Convolution ConvolutionOf(const Call& call, Windows windows) {
  const Dimensions order = Range(0, windows.size() + 2);
  const int64_t groups = call.Integer("group", 1);
  call.Require(groups > 0 && groups <= INT32_MAX, "group must be positive");
  return {order, order, order, std::move(windows), groups, 1, call.f32_passes()};
}

Tensors AddPair(const Tensors& pair) { return {pair[0] + pair[1]}; }

Windows AroundChannelsLast(const Windows& windows) {
  return Concatenated(Concatenated(Windows(1), windows), Windows(1));
}

// As the integer matmul, with the input's zero point in its padding. Gives channels-last i32.
Tensor IntegerConvolution(const Call& call, const Quantized& input, const Quantized& weights) {
  const int rank = input.values.rank();
  Convolution convolution = ConvolutionOf(call, WindowsOf(call, SpatialSizes(weights.values)));
  call.Require(SumsAsIntegers(&input, Range(0, rank)) && SumsAsIntegers(&weights, Range(1, rank)),
               "it takes 8-bit integers, with one scale for the input and for each output channel");
  const auto widened = [](const Tensor& x) { return Convert(x, ElementType::kI32); };
  Tensor x = Transpose(input.values, ChannelsLast(rank));
  const Tensor kernel = TapsFirst(weights.values);
  const Tensor zero_of_x = Reshape(input.zero_point, {});
  const Tensor zero_of_kernel = widened(TapsFirst(weights.zero_point));
  if (!IsZero(zero_of_x)) {
    x = PadForWindows(x, zero_of_x, AroundChannelsLast(convolution.windows));
    for (Window& window : convolution.windows) window.padding = {};
  }
  Tensor sums = Convolve(x, kernel, convolution, ElementType::kI32);
  if (!IsZero(zero_of_kernel)) {
    const int64_t groups = convolution.feature_groups;
    const Tensor pixels = Sum(widened(SplitDimension(x, rank - 1, groups)), {rank});
    const Tensor patches = ReduceWindows({pixels}, {ScalarOf(pixels, 0)},
                                         AroundChannelsLast(convolution.windows), AddPair)[0];
    const int64_t outputs = groups == 1 ? 1 : sums.size(rank - 1) / groups;
    sums = Zip(operator-, sums,
               Zip(operator*, zero_of_kernel, RepeatEach(patches, rank - 1, outputs)));
  }
  if (!IsZero(zero_of_x)) {
    const Tensor filters =
        SumKeeping(Zip(operator-, widened(kernel), zero_of_kernel), Range(0, rank - 1));
    sums = Zip(operator-, sums, Zip(operator*, widened(zero_of_x), filters));
  }
  return sums;
}

// Adds the input of that number, if there is one, to a channels-last result.
Tensor WithBias(const Call& call, const Tensor& y, size_t bias) {
  if (!call.Has(bias)) return y;
  call.Require(call[bias].shape() == Shape{y.shape().back()},
               "it needs a bias for each output channel");
  if (IsZero(call[bias])) return y;
  const Tensors terms = Unified(call, {y, call[bias]});
  return Zip(operator+, terms[0], terms[1]);
}

Tensor ChannelsFirst(const Tensor& y) { return MoveDimensions(y, ChannelsLast(y.rank())); }

Bindings ConvRule(const Call& call) {
  const Tensors x = Unified(call, {call.Real(0), call.Real(1)});
  const Windows windows = WindowsOf(call, SpatialSizes(x[1]));
  const int rank = x[0].rank();
  const Quantized* input = call.Input(0).quantized.get();
  const Quantized* weights = call.Input(1).quantized.get();
  const Tensor y = SumsAsIntegers(input, Range(0, rank)) && SumsAsIntegers(weights, Range(1, rank))
                       ? Relabel(Rescaled(IntegerConvolution(call, *input, *weights), input->scale,
                                          TapsFirst(weights->scale)),
                                 x[0].element())
                       : Convolve(Transpose(x[0], ChannelsLast(rank)), TapsFirst(x[1]),
                                  ConvolutionOf(call, windows), x[0].element());
  return {ChannelsFirst(WithBias(call, y, 2))};
}

Bindings ConvIntegerRule(const Call& call) {
  const Quantized input = QuantizedOf(call, call[0], {std::nullopt, 2, 1});
  const Quantized weights = QuantizedOf(call, call[1], {std::nullopt, 3, 0});
  return {ChannelsFirst(IntegerConvolution(call, input, weights))};
}

Bindings QLinearConvRule(const Call& call) {
  const Quantized input = QuantizedOf(call, call[0], {1, 2, 1});
  const Quantized weights = QuantizedOf(call, call[3], {4, 5, 0});
  const Tensor sums = WithBias(call, IntegerConvolution(call, input, weights), 8);
  return {ChannelsFirst(
      Requantized(call, Rescaled(sums, input.scale, TapsFirst(weights.scale)), 6, 7))};
}

// A convolution of the input, spaced out by the strides, with the kernel reversed.
Bindings ConvTransposeRule(const Call& call) {
  const Tensors x = Unified(call, {call.Real(0), call.Real(1)});
  Windows windows = StatedWindows(call, SpatialSizes(x[1]));
  const int spatial = windows.size();
  const Shape extra = call.Sizes("output_padding", spatial, 0);
  const auto* stated = call.Find("output_shape", AttributeProto::Type::kIntegers);
  // Some exporters put the batch and the channels before it.
  const bool is_whole = stated != nullptr && stated->integers.size() == x[0].shape().size();
  const Shape asked = call.Sizes("output_shape", spatial + (is_whole ? 2 : 0), 0);
  for (int i = 0; i < spatial; ++i) {
    Window& window = windows[i];
    const int64_t size = x[0].size(2 + i);
    Padding cut = window.padding;
    if (stated != nullptr || PadsToSame(call)) {
      const int64_t output =
          stated != nullptr ? asked[i + (is_whole ? 2 : 0)] : size * window.stride;
      const int64_t excess = (size - 1) * window.stride + extra[i] + SpanOf(window) - output;
      cut = excess < 0 ? Padding{0, excess} : SharedOut(call, excess);
    }
    const int64_t reach = SpanOf(window) - 1;
    window.padding = {reach - cut.low, reach - cut.high + extra[i], window.stride - 1};
    window.stride = 1;
  }
  const Convolution convolution = ConvolutionOf(call, windows);
  // From [group, input, output, taps...] to [taps..., input, group, output].
  const Dimensions taps = Range(3, 3 + spatial);
  const Tensor grouped = Reverse(SplitDimension(x[1], 0, convolution.feature_groups), taps);
  const Tensor kernel = MergeDimensions(
      StoredAsViewed(Transpose(grouped, Concatenated(taps, {1, 0, 2}))), spatial + 1);
  const Tensor y =
      Convolve(Transpose(x[0], ChannelsLast(spatial + 2)), kernel, convolution, x[0].element());
  return {ChannelsFirst(WithBias(call, y, 2))};
}

// The windows of a pool, over its input in the stored order.
class Pool {
 public:
  explicit Pool(const Call& call) : order_({call[0]}), x_(order_.Enter(call[0])) {
    call.Get("kernel_shape", AttributeProto::Type::kIntegers);
    stated_.resize(x_.rank());
    const Windows spatial = WindowsOf(call, call.Sizes("kernel_shape", SpatialSizes(x_).size(), 0));
    for (size_t i = 0; i < spatial.size(); ++i) stated_[order_.Axis(2 + i)] = spatial[i];
    windows_ = stated_;
    for (int i = 0; i < x_.rank() && call.Flag("ceil_mode"); ++i)
      RoundCountUp(windows_[i], x_.size(i));
  }

  const StoredOrder& order() const { return order_; }
  const Tensor& x() const { return x_; }

  Tensors Reduced(const Tensors& inputs, const Tensors& starts,
                  const TensorFunction& combine) const {
    return ReduceWindows(inputs, starts, windows_, combine);
  }

  // For each window, as an f32: its elements within the input, or also within the stated pads.
  Tensor Counts(const Shape& shape, bool counts_pads) const {
    Tensor counts = Floats(x_.builder(), {}, {1});
    for (int i = 0; i < x_.rank(); ++i) {
      const auto& [size, stride, dilation, padding] = stated_[i];
      if (windows_[i].padding.high == (counts_pads ? padding.high : 0) &&
          (counts_pads || padding.low == 0)) {
        counts = FullLike(counts, size) * counts;
        continue;
      }
      x_.Require(shape[i] <= kMaxListedWindows, "it has over 2^24 windows along one axis");
      const int64_t first = counts_pads ? -padding.low : 0;
      const int64_t end = x_.size(i) + (counts_pads ? padding.high : 0);
      std::vector<double> along(shape[i]);
      for (int64_t place = 0; place < shape[i]; ++place) {
        const int64_t start = place * stride - padding.low;
        const auto taps_before = [&, &window = stated_[i]](int64_t edge) {
          return std::min(CeilDiv(std::max<int64_t>(edge - start, 0), window.dilation),
                          window.size);
        };
        along[place] = taps_before(end) - taps_before(first);
      }
      counts =
          Zip(operator*, counts, AlongAxis(Floats(x_.builder(), {shape[i]}, along), i, x_.rank()));
    }
    return counts;
  }

 private:
  static constexpr int64_t kMaxListedWindows = 1 << 24;

  // One more window may hang over the end, unless it would start in the padding there.
  static void RoundCountUp(Window& window, int64_t size) {
    const int64_t room = window.padding.low + size + window.padding.high - SpanOf(window);
    const int64_t last_start = CeilDiv(std::max<int64_t>(room, 0), window.stride) * window.stride;
    if (last_start < window.padding.low + size) window.padding.high += last_start - room;
  }

  StoredOrder order_;
  Tensor x_;
  Windows stated_;
  Windows windows_;
};

Bindings AveragePoolRule(const Call& call) {
  const Pool pool(call);
  const ElementType element = call.Real(0).element();
  const Tensor sums = pool.Reduced({pool.x()}, {ScalarOf(pool.x(), 0)}, AddPair)[0];
  const Tensor counts =
      call.known().Folded(pool.Counts(sums.shape(), call.Flag("count_include_pad")));
  return {pool.order().Leave(Relabel(AsF32(sums) / Spread(counts, sums.shape()), element))};
}

// Each element's place in the flattened input. With storage_order, the spatial part is
// column-major.
Tensor FlatPlaces(const Call& call, const Pool& pool) {
  const Tensor& x = pool.x();
  call.Require(ElementCount(x.shape()) <= INT32_MAX, "its indices would not fit 32 bits");
  Dimensions major_first = Range(0, x.rank());
  if (call.Flag("storage_order")) std::reverse(major_first.begin() + 2, major_first.end());
  Tensor places = Full(call.builder(), {ElementType::kI32, x.shape()}, 0);
  for (const int axis : pool.order().Axes(major_first)) {
    places = places * x.size(axis) + Iota(call.builder(), x.shape(), axis);
  }
  return places;
}

Bindings MaxPoolRule(const Call& call) {
  const Pool pool(call);
  const Tensor& x = pool.x();
  const auto larger = [](const Tensors& pair) { return Tensors{Maximum(pair[0], pair[1])}; };
  Bindings results = {pool.order().Leave(pool.Reduced({x}, {LowestOf(x)}, larger)[0])};
  if (!call.Wants(1)) return results;
  const auto first_largest = [](const Tensors& pair) {
    const Tensor takes = (pair[2] > pair[0]) | (pair[1] < 0);
    return Tensors{Select(takes, pair[2], pair[0]), Select(takes, pair[3], pair[1])};
  };
  const Tensor places = FlatPlaces(call, pool);
  const Tensor found =
      pool.Reduced({x, places}, {LowestOf(x), ScalarOf(places, -1)}, first_largest)[1];
  results.emplace_back(pool.order().Leave(Convert(found, ElementType::kI64)));
  return results;
}

}  // namespace

Rules WindowRules() {
  constexpr std::string_view kOfConvolutions = "auto_pad dilations group kernel_shape pads strides";
  return {
      {"Conv", 3, ConvRule, kOfConvolutions},
      {"ConvInteger", 4, ConvIntegerRule, kOfConvolutions},
      {"QLinearConv", 9, QLinearConvRule, kOfConvolutions},
      {"ConvTranspose", 3, ConvTransposeRule,
       "auto_pad dilations group kernel_shape output_padding output_shape pads strides"},
      {"AveragePool", 1, AveragePoolRule,
       "auto_pad ceil_mode count_include_pad dilations kernel_shape pads strides"},
      {"MaxPool", 1, MaxPoolRule,
       "auto_pad ceil_mode dilations kernel_shape pads storage_order strides"},
  };
}

}  // namespace tpuvp::compiler::onnx
