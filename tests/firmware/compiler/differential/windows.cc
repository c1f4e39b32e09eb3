#include "tests/firmware/compiler/differential/windows.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

namespace tpuvp::differential {
namespace {

// Nothing in the padding, or between the elements of a dilated input.
std::optional<int64_t> SourceOf(const Window& window, int64_t place, int64_t tap, int64_t size) {
  const int64_t at = place * window.stride + tap * window.dilation - window.low;
  if (at < 0 || at % window.input_dilation != 0 || at / window.input_dilation >= size) return {};
  return at / window.input_dilation;
}

Dims Each(const std::vector<Window>& windows, int64_t Window::*field) {
  Dims values;
  for (const Window& window : windows) values.push_back(window.*field);
  return values;
}

std::string PaddingText(const std::vector<Window>& windows) {
  std::vector<std::string> pairs;
  for (const Window& window : windows)
    pairs.push_back(fmt::format("[{}, {}]", window.low, window.high));
  return fmt::format("[{}]", fmt::join(pairs, ", "));
}

// "[b, 0, 1, f]", from one letter for each place.
std::string LabelsText(const Dims& places, const std::string& labels) {
  std::string ordered = labels;
  for (size_t i = 0; i < places.size(); ++i) ordered[places[i]] = labels[i];
  return fmt::format("[{}]", fmt::join(ordered, ", "));
}

}  // namespace

int64_t Window::Places(int64_t input_size) const {
  const int64_t room = low + (input_size - 1) * input_dilation + high - (size - 1) * dilation;
  return room < 0 ? 0 : room / stride + 1;
}

Array Convolution(ModelWriter& model, const Array& x, const Array& kernel,
                  const ConvolutionAttributes& a, const std::string& element) {
  const size_t spatial = a.windows.size();
  const int64_t batch = x.shape[a.input[0]] / a.batch_groups;
  const int64_t inputs = kernel.shape[a.kernel[spatial]];
  const int64_t outputs = kernel.shape[a.kernel.back()];
  Dims shape(spatial + 2);
  shape[a.output[0]] = batch;
  shape[a.output.back()] = outputs;
  for (size_t d = 0; d < spatial; ++d)
    shape[a.output[d + 1]] = a.windows[d].Places(x.shape[a.input[d + 1]]);
  Dims taps = Each(a.windows, &Window::size);
  taps.push_back(inputs);

  const std::string digits = std::string("0123").substr(0, spatial);
  const std::string text = fmt::format(
      "stablehlo.convolution({}, {}) dim_numbers = {}x{}->{}, window = {{stride = [{}], pad = {}, "
      "lhs_dilate = [{}], rhs_dilate = [{}]}} {{batch_group_count = {} : i64, "
      "feature_group_count = {} : i64}}",
      x.name, kernel.name, LabelsText(a.input, "b" + digits + "f"),
      LabelsText(a.kernel, digits + "io"), LabelsText(a.output, "b" + digits + "f"),
      List(Each(a.windows, &Window::stride)), PaddingText(a.windows),
      List(Each(a.windows, &Window::input_dilation)), List(Each(a.windows, &Window::dilation)),
      a.batch_groups, a.feature_groups);
  const auto definition = [=](const Dims& at) {
    const int64_t output = at[a.output.back()];
    const int64_t group = output / (outputs / (a.feature_groups * a.batch_groups));
    Dims from(spatial + 2);
    Dims weight(spatial + 2);
    from[a.input[0]] = at[a.output[0]] + (a.batch_groups > 1 ? group * batch : 0);
    weight[a.kernel.back()] = output;
    int64_t sum = 0;
    ForEachPosition(taps, [&](const Dims& tap) {
      for (size_t d = 0; d < spatial; ++d) {
        const std::optional<int64_t> source =
            SourceOf(a.windows[d], at[a.output[d + 1]], tap[d], x.shape[a.input[d + 1]]);
        if (!source) return;
        from[a.input[d + 1]] = *source;
      }
      from[a.input.back()] = tap.back() + (a.feature_groups > 1 ? group * inputs : 0);
      for (size_t d = 0; d <= spatial; ++d) weight[a.kernel[d]] = tap[d];
      sum += x.At(from) * kernel.At(weight);
    });
    return sum;
  };
  return model.Add(text, {x, kernel}, element, shape, x.bound * kernel.bound * Count(taps),
                   definition);
}

Array ReduceWindow(ModelWriter& model, const std::string& name, const Array& x,
                   const std::vector<Window>& windows) {
  const int64_t start_value = name == "add" ? 0 : -3;
  const Array start = model.Constant(x.element, {}, start_value);
  const Dims taps = Each(windows, &Window::size);
  Dims shape;
  for (int64_t d = 0; d < x.rank(); ++d) shape.push_back(windows[d].Places(x.shape[d]));
  const std::string text = fmt::format(
      "\"stablehlo.reduce_window\"({0}, {1}) <{{padding = dense<{2}> : tensor<{3}x2xi64>, "
      "window_dimensions = array<i64: {4}>, window_strides = array<i64: {5}>, "
      "base_dilations = array<i64: {6}>, window_dilations = array<i64: {7}>}}> "
      "({{\n^bb0(%a: {8}, %b: {8}):\n%c = stablehlo.{9} %a, %b : {8}\n"
      "stablehlo.return %c : {8}\n}})",
      x.name, start.name, PaddingText(windows), x.rank(), List(taps),
      List(Each(windows, &Window::stride)), List(Each(windows, &Window::input_dilation)),
      List(Each(windows, &Window::dilation)), start.type(), name);
  const auto definition = [=](const Dims& at) {
    int64_t result = start_value;
    ForEachPosition(taps, [&](Dims from) {
      for (size_t d = 0; d < from.size(); ++d) {
        const std::optional<int64_t> source = SourceOf(windows[d], at[d], from[d], x.shape[d]);
        if (!source) return;
        from[d] = *source;
      }
      result = name == "add" ? result + x.At(from) : std::max(result, x.At(from));
    });
    return result;
  };
  const int64_t bound = name == "add" ? x.bound * Count(taps) : std::max(x.bound, -start_value);
  return model.Add(text, {x, start}, x.element, shape, bound, definition);
}

Array SelectAndScatter(ModelWriter& model, const Array& x, const Array& source,
                       const std::vector<Window>& windows) {
  const Array zero = model.Constant(x.element, {}, 0);
  const Dims taps = Each(windows, &Window::size);
  const std::string text = fmt::format(
      "\"stablehlo.select_and_scatter\"({0}, {1}, {2}) <{{padding = dense<{3}> : "
      "tensor<{4}x2xi64>, "
      "window_dimensions = array<i64: {5}>, window_strides = array<i64: {6}>}}> "
      "({{\n^bb0(%a: {7}, %b: {7}):\n%c = stablehlo.compare GE, %a, %b : ({7}, {7}) -> tensor<i1>\n"
      "stablehlo.return %c : tensor<i1>\n}}, "
      "{{\n^bb0(%a: {7}, %b: {7}):\n%c = stablehlo.add %a, %b : {7}\nstablehlo.return %c : "
      "{7}\n}})",
      x.name, source.name, zero.name, PaddingText(windows), x.rank(), List(taps),
      List(Each(windows, &Window::stride)), zero.type());
  const auto selected = [=](const Dims& place) {
    std::optional<Dims> best;
    ForEachPosition(taps, [&](Dims from) {
      for (size_t d = 0; d < from.size(); ++d) {
        const std::optional<int64_t> at = SourceOf(windows[d], place[d], from[d], x.shape[d]);
        if (!at) return;
        from[d] = *at;
      }
      if (!best || x.At(from) > x.At(*best)) best = from;
    });
    return best;
  };
  const auto definition = [=](const Dims& at) {
    int64_t sum = 0;
    ForEachPosition(taps, [&](Dims place) {
      for (size_t d = 0; d < place.size(); ++d) {
        const int64_t start = at[d] + windows[d].low - place[d];
        place[d] = start / windows[d].stride;
        if (start < 0 || start % windows[d].stride != 0 || place[d] >= source.shape[d]) return;
      }
      if (selected(place) == at) sum += source.At(place);
    });
    return sum;
  };
  return model.Add(text, {x, source, zero}, x.element, x.shape, source.bound * Count(taps),
                   definition);
}

}  // namespace tpuvp::differential
