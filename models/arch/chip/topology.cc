#include "models/arch/chip/topology.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <climits>
#include <cstdlib>

#include "support/input_error.h"

namespace tpuvp {
namespace {

[[noreturn]] void Refuse(std::string_view shape, std::string_view cause) {
  throw InputError(fmt::format("topology '{}': {}", shape, cause));
}

void CheckLimits(const std::vector<int>& shape, std::string_view text) {
  if (shape.size() > kTorusAxes) Refuse(text, "a topology has at most three axes");
  int64_t chips = 1;
  for (const int length : shape) {
    if (length < 1 || length > kMaxAxisChips) {
      Refuse(text, fmt::format("an axis has 1 to {} chips", kMaxAxisChips));
    }
    chips *= length;
  }
  if (chips > kMaxChips) {
    Refuse(text, fmt::format("{} chips are more than the limit of {}", chips, kMaxChips));
  }
}

void SkipBlanks(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
}

bool TakeTimesSign(std::string_view& text) {
  for (const std::string_view sign : {"x", "X", "\u00d7"}) {
    if (text.substr(0, sign.size()) != sign) continue;
    text.remove_prefix(sign.size());
    return true;
  }
  return false;
}

int HopsOf(const Route& route) {
  return std::abs(route[0]) + std::abs(route[1]) + std::abs(route[2]);
}

}  // namespace

std::string_view DirectionName(Direction direction) {
  constexpr std::string_view kNames[] = {"x_plus",  "x_minus", "y_plus",
                                         "y_minus", "z_plus",  "z_minus"};
  return kNames[direction];
}

std::vector<int> ParseShape(std::string_view text) {
  constexpr std::string_view kExpected = "expected XxY or XxYxZ, such as 4x4 or 4x4x8";
  std::vector<int> shape;
  std::string_view rest = text;
  do {
    SkipBlanks(rest);
    int length = INT_MAX;  // Stays so if the number overflows.
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), length);
    if (error == std::errc::invalid_argument) Refuse(text, kExpected);
    shape.push_back(length);
    rest.remove_prefix(end - rest.data());
    SkipBlanks(rest);
  } while (TakeTimesSign(rest));
  if (!rest.empty() || shape.size() < 2) Refuse(text, kExpected);
  CheckLimits(shape, text);
  return shape;
}

std::string FormatShape(const std::vector<int>& shape) {
  return fmt::format("{}", fmt::join(shape, "x"));
}

Topology::Topology(const std::vector<int>& shape, const IciConfig& ici) {
  const std::string name = FormatShape(shape);
  CheckLimits(shape, name);
  if (!shape.empty()) rank_ = static_cast<int>(shape.size());
  std::copy(shape.begin(), shape.end(), lengths_.begin());
  const int64_t axes = kTorusAxes - std::count(lengths_.begin(), lengths_.end(), 1);
  if (axes > ici.axes) {
    Refuse(name, fmt::format("it needs links along {} axes, but ici.axes is {}", axes, ici.axes));
  }
  ChooseWraps(ici);
  if (ici.twisted) Twist();
}

void Topology::ChooseWraps(const IciConfig& ici) {
  for (int axis = 0; axis < kTorusAxes; ++axis) {
    const bool is_cabled = ici.wrap == "auto" && lengths_[axis] % ici.wrap_multiple_chips == 0;
    wraps_[axis] = lengths_[axis] > 1 && (ici.wrap == "always" || is_cabled);
  }
  const bool all_wrap = std::count(wraps_.begin(), wraps_.end(), true) == ici.axes;
  if (ici.wrap == "auto" && ici.wrap_together && !all_wrap) wraps_ = {};
}

void Topology::Twist() {
  const int longest = *std::max_element(lengths_.begin(), lengths_.end());
  bool has_short_axis = false;
  bool fits = true;
  bool all_wrap = true;
  for (int axis = 0; axis < kTorusAxes; ++axis) {
    if (lengths_[axis] == 1) continue;
    const bool is_short = 2 * lengths_[axis] == longest;
    has_short_axis |= is_short;
    fits &= is_short || lengths_[axis] == longest;
    all_wrap &= wraps_[axis];
  }
  if (!fits || !has_short_axis) {
    Refuse(FormatShape(shape()), "ici.twisted needs axes of k and 2k chips, as in 4x4x8 or 4x8x8");
  }
  if (!all_wrap) {
    Refuse(FormatShape(shape()), "ici.twisted needs every axis to wrap; set ici.wrap=always");
  }
  twist_ = longest / 2;
}

Coordinates Topology::CoordinatesOf(int chip) const {
  const int row = chip / lengths_[2];
  return {row / lengths_[1], row % lengths_[1], chip % lengths_[2]};
}

int Topology::ChipAt(const Coordinates& coordinates) const {
  return (coordinates[0] * lengths_[1] + coordinates[1]) * lengths_[2] + coordinates[2];
}

bool Topology::IsWrapLink(int chip, Direction direction) const {
  const int axis = AxisOf(direction);
  return CoordinatesOf(chip)[axis] == (IsForward(direction) ? lengths_[axis] - 1 : 0);
}

std::optional<int> Topology::Neighbour(int chip, Direction direction) const {
  const int axis = AxisOf(direction);
  const bool wrapping = IsWrapLink(chip, direction);
  if (wrapping && !wraps_[axis]) return std::nullopt;
  Coordinates at = CoordinatesOf(chip);
  at[axis] = (at[axis] + (IsForward(direction) ? 1 : lengths_[axis] - 1)) % lengths_[axis];
  if (wrapping && Twists(axis)) {
    for (int other = 0; other < kTorusAxes; ++other) {
      if (!Twists(other)) at[other] = (at[other] + twist_) % lengths_[other];
    }
  }
  return ChipAt(at);
}

int Topology::Distance(int from, int to) const {
  std::vector<Route> routes;
  ShortestRoutes(from, to, routes);
  return HopsOf(routes.front());
}

// A shortest route takes each wrap link at most once, so there are few candidates: the direct one,
// and those that wrap forwards or backwards on some of the axes.
void Topology::ShortestRoutes(int from, int to, std::vector<Route>& routes) const {
  const Coordinates source = CoordinatesOf(from);
  const Coordinates target = CoordinatesOf(to);
  routes.clear();
  int fewest_hops = INT_MAX;
  const auto consider = [&](const Coordinates& turns) {
    int twists = 0;
    for (int axis = 0; axis < kTorusAxes; ++axis) twists += Twists(axis) && turns[axis] != 0;
    Route route = {};
    for (int axis = 0; axis < kTorusAxes; ++axis) {
      int start = source[axis];
      if (twists % 2 != 0 && !Twists(axis)) start = (start + twist_) % lengths_[axis];
      route[axis] = static_cast<int16_t>(target[axis] - start + turns[axis] * lengths_[axis]);
    }
    const int hops = HopsOf(route);
    if (hops < fewest_hops) routes.clear();
    fewest_hops = std::min(fewest_hops, hops);
    if (hops == fewest_hops) routes.push_back(route);
  };
  // Without a twist, a wrap link is of use only to go at least half way round.
  Coordinates least = {};
  Coordinates most = {};
  for (int axis = 0; axis < kTorusAxes; ++axis) {
    if (!wraps_[axis]) continue;
    const int twice_the_way = 2 * (target[axis] - source[axis]);
    if (twisted() || twice_the_way >= lengths_[axis]) least[axis] = -1;
    if (twisted() || -twice_the_way >= lengths_[axis]) most[axis] = 1;
  }
  for (int x = least[0]; x <= most[0]; ++x) {
    for (int y = least[1]; y <= most[1]; ++y) {
      for (int z = least[2]; z <= most[2]; ++z) consider({x, y, z});
    }
  }
}

}  // namespace tpuvp
