// Resize, one axis at a time. Which elements each output reads, and with what weights, follows from
// the shapes alone.

#include <algorithm>
#include <cmath>

#include "firmware/compiler/frontends/onnx/operands.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/layout.h"

namespace tpuvp::compiler::onnx {
namespace {

// Along one axis, of outputs times the inputs that each reads.
constexpr int64_t kMaxResizeTaps = 1 << 22;

struct AxisResize {
  int64_t input = 0;
  int64_t output = 0;
  double scale = 1;
  // Of tf_crop_and_resize, as shares of the input.
  double crop_start = 0;
  double crop_end = 1;
};

class Resizer {
 public:
  // Before opset 11 there was one way to place the outputs, and to round.
  explicit Resizer(const Call& call)
      : call_(call),
        mode_(call.Choice("mode", {"nearest", "linear", "cubic"})),
        placement_(call.opset() < 11
                       ? "asymmetric"
                       : call.Choice("coordinate_transformation_mode",
                                     {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
                                      "align_corners", "asymmetric", "tf_half_pixel_for_nn",
                                      "tf_crop_and_resize"})),
        rounding_(call.Choice("nearest_mode",
                              {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"})) {}

  bool crops() const { return placement_ == "tf_crop_and_resize"; }
  bool copies() const { return mode_ == "nearest"; }

  Tensor Resized(const Tensor& x, int axis, const AxisResize& resize) const {
    call_.Require(resize.input > 0 && resize.input <= INT32_MAX && resize.output <= kMaxResizeTaps,
                  "it resizes from 1 to 2^31 - 1 elements, to at most 2^22");
    std::vector<double> sources(resize.output);
    for (int64_t i = 0; i < resize.output; ++i) sources[i] = SourceOf(i, resize);
    return copies() ? Nearest(x, axis, sources, resize) : Interpolated(x, axis, sources, resize);
  }

  // As i1, for each output.
  Tensor IsOutside(const AxisResize& resize) const {
    std::string truths;
    for (int64_t i = 0; i < resize.output; ++i) {
      const double source = SourceOf(i, resize);
      truths += static_cast<char>(source < 0 || source > resize.input - 1);
    }
    return Constant(call_.builder(), {ElementType::kI1, {resize.output}}, truths);
  }

 private:
  // Where an output falls in the input.
  double SourceOf(int64_t i, const AxisResize& resize) const {
    const auto& [input, output, scale, crop_start, crop_end] = resize;
    const double length = scale * input;
    const double last = input - 1;
    if (placement_ == "asymmetric") return i / scale;
    if (placement_ == "tf_half_pixel_for_nn") return (i + 0.5) / scale;
    if (placement_ == "align_corners") return output == 1 ? 0 : i * last / (length - 1);
    if (crops()) {
      const double span = (crop_end - crop_start) * last;
      return crop_start * last + (output == 1 ? span / 2 : i * span / (length - 1));
    }
    if (placement_ == "pytorch_half_pixel" && output == 1) return 0;
    const double shift =
        placement_ == "half_pixel_symmetric" ? input / 2.0 * (1 - output / length) : 0;
    return shift + (i + 0.5) / scale - 0.5;
  }

  double NearestTo(double source, double scale) const {
    if (call_.opset() < 11) return scale < 1 ? std::ceil(source) : std::floor(source);
    if (rounding_ == "floor") return std::floor(source);
    if (rounding_ == "ceil") return std::ceil(source);
    return rounding_ == "round_prefer_ceil" ? std::floor(source + 0.5) : std::ceil(source - 0.5);
  }

  static int64_t Within(double place, int64_t size) {
    return std::clamp<double>(place, 0, size - 1);
  }

  Tensor Nearest(const Tensor& x, int axis, const std::vector<double>& sources,
                 const AxisResize& resize) const {
    const int64_t times = resize.output / resize.input;
    bool repeats = times > 0 && resize.output % resize.input == 0;
    Shape places;
    for (int64_t i = 0; i < resize.output; ++i) {
      places.push_back(Within(NearestTo(sources[i], resize.scale), resize.input));
      repeats = repeats && places[i] == i / times;
    }
    return repeats ? RepeatEach(x, axis, times) : TakeKnown(x, axis, places);
  }

  // A triangle, or Keys' cubic.
  double WeightAt(double distance) const {
    const double d = std::abs(distance);
    if (mode_ == "linear") return std::max(1 - d, 0.0);
    const double a = call_.Float("cubic_coeff_a", -0.75);
    if (d <= 1) return ((a + 2) * d - (a + 3)) * d * d + 1;
    return d < 2 ? a * (((d - 5) * d + 8) * d - 4) : 0;
  }

  Tensor Interpolated(const Tensor& x, int axis, const std::vector<double>& sources,
                      const AxisResize& resize) const {
    const double squeeze = call_.Flag("antialias") ? std::min(resize.scale, 1.0) : 1;
    const double reach = std::ceil((mode_ == "linear" ? 1 : 2) / squeeze);
    call_.Require(2 * reach * resize.output <= kMaxResizeTaps,
                  "it reads over 2^22 elements along one axis");
    const int64_t taps = 2 * reach;
    const bool excludes = call_.Flag("exclude_outside");
    std::vector<Shape> places(taps);
    std::vector<std::vector<double>> weights(taps);
    for (const double source : sources) {
      double total = 0;
      for (int64_t tap = 0; tap < taps; ++tap) {
        const double place = std::floor(source) - reach + 1 + tap;
        places[tap].push_back(Within(place, resize.input));
        const bool excluded = excludes && place != places[tap].back();
        total += weights[tap].emplace_back(excluded ? 0 : WeightAt((place - source) * squeeze));
      }
      for (std::vector<double>& of_tap : weights) of_tap.back() /= total;
    }
    std::optional<Tensor> sum;
    for (int64_t tap = 0; tap < taps; ++tap) {
      const Tensor weight =
          AlongAxis(Floats(call_.builder(), {resize.output}, weights[tap]), axis, x.rank());
      const Tensor term = Elementwise({TakeKnown(x, axis, places[tap]), weight},
                                      [](const Tensors& pair) { return AsF32(pair[0]) * pair[1]; });
      sum = sum ? Zip(operator+, *sum, term) : term;
    }
    return Elementwise({*sum}, [&](const Tensors& y) { return Relabel(y[0], x.element()); });
  }

  const Call& call_;
  std::string_view mode_;
  std::string_view placement_;
  std::string_view rounding_;
};

void SetScales(const Call& call, size_t input, std::vector<AxisResize>& resizes) {
  const std::vector<double> scales = call.KnownReals(input);
  call.Require(scales.size() == resizes.size(), "it needs a scale for each axis");
  for (size_t i = 0; i < scales.size(); ++i) {
    // In f32, as the scales are: 0.7F is below 0.7, and still takes 10 elements to 7.
    const float output = static_cast<float>(scales[i]) * resizes[i].input;
    call.Require(scales[i] > 0 && output <= kMaxElements, "a scale is not positive, or too large");
    resizes[i].scale = scales[i];
    resizes[i].output = scales[i] == 1 ? resizes[i].input : static_cast<int64_t>(output);
  }
}

void SetSizes(const Call& call, std::vector<AxisResize>& resizes) {
  const Shape sizes = call.KnownIntegers(3);
  call.Require(sizes.size() == resizes.size(), "it needs a size for each axis");
  double least = INFINITY;
  double most = 0;
  for (size_t i = 0; i < sizes.size(); ++i) {
    call.Require(sizes[i] > 0 && sizes[i] <= INT32_MAX && resizes[i].input > 0,
                 "sizes must be from 1 to 2^31 - 1");
    resizes[i].output = sizes[i];
    resizes[i].scale = static_cast<double>(sizes[i]) / resizes[i].input;
    least = std::min(least, resizes[i].scale);
    most = std::max(most, resizes[i].scale);
  }
  const std::string_view policy =
      call.Choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  if (policy == "stretch") return;
  for (AxisResize& resize : resizes) {
    resize.scale = policy == "not_larger" ? least : most;
    resize.output = std::min<double>(std::round(resize.scale * resize.input), kMaxElements);
  }
}

void SetCrops(const Call& call, std::vector<AxisResize>& resizes) {
  const std::vector<double> roi = call.KnownReals(1);
  call.Require(roi.size() == 2 * resizes.size() &&
                   std::all_of(roi.begin(), roi.end(), [](double x) { return std::isfinite(x); }),
               "roi needs a start and an end for each axis");
  for (size_t i = 0; i < resizes.size(); ++i) {
    resizes[i].crop_start = roi[i];
    resizes[i].crop_end = roi[resizes.size() + i];
  }
}

Bindings ResizeRule(const Call& call) {
  const Resizer resizer(call);
  const StoredOrder order({call[0]});
  Tensor x = order.Enter(resizer.copies() ? call[0] : call.Real(0));
  const auto* named = call.Find("axes", AttributeProto::Type::kIntegers);
  const Dimensions axes =
      order.Axes(named != nullptr ? call.Axes(named->integers, x.rank()) : Range(0, x.rank()));
  std::vector<AxisResize> resizes;
  for (const int axis : axes) resizes.push_back({x.size(axis)});
  if (call.Has(3) && !call[3].empty()) {
    SetSizes(call, resizes);
  } else {
    SetScales(call, call.opset() < 11 ? 1 : 2, resizes);
  }
  if (resizer.crops()) SetCrops(call, resizes);

  Tensor outside = Full(call.builder(), {ElementType::kI1, {}}, 0);
  for (size_t i = 0; i < axes.size(); ++i) {
    const AxisResize& resize = resizes[i];
    if (resize.scale == 1 && resize.crop_start == 0 && resize.crop_end == 1) continue;
    x = resizer.Resized(x, axes[i], resize);
    if (resizer.crops())
      outside = Zip(operator|, outside, AlongAxis(resizer.IsOutside(resize), axes[i], x.rank()));
  }
  const Tensor fill =
      Convert(Floats(call.builder(), {}, {call.Float("extrapolation_value", 0)}), x.element());
  return {order.Leave(
      Elementwise({outside, fill, x}, [](const Tensors& y) { return Select(y[0], y[1], y[2]); }))};
}

}  // namespace

Rules ResizeRules() {
  return {
      {"Resize", 4, ResizeRule,
       "antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside "
       "extrapolation_value keep_aspect_ratio_policy mode nearest_mode"},
      {"Upsample", 2, ResizeRule, "mode", 9},
  };
}

}  // namespace tpuvp::compiler::onnx
