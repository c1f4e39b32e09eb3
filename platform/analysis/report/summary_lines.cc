#include "platform/analysis/report/summary_lines.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/json/value.hpp>
#include <cstdint>

namespace tpuvp {

namespace json = boost::json;

std::string Printable(std::string text) {
  const auto is_control = [](uint8_t letter) { return letter < ' '; };
  std::replace_if(text.begin(), text.end(), is_control, ' ');
  return text;
}

double NumberAt(const json::value& value, std::string_view pointer) {
  return value.at_pointer(pointer).to_number<double>();
}

std::string TextAt(const json::value& value, std::string_view pointer) {
  return Printable(std::string(value.at_pointer(pointer).as_string()));
}

std::string Line(std::string_view label, std::string_view text) {
  return fmt::format("  {:<9}{}\n", label, text);
}

std::string TimeText(double us) {
  if (us >= 1e6) return fmt::format("{:.3f} s", us / 1e6);
  return us >= 1e3 ? fmt::format("{:.3f} ms", us / 1e3) : fmt::format("{:.3f} us", us);
}

std::string Gauge(std::string_view label, double share, std::string_view remark) {
  constexpr int kWidth = 20;
  const int filled = std::clamp(static_cast<int>(share * kWidth + 0.5), 0, kWidth);
  return Line(label, fmt::format("{:.<{}} {:5.1f}%{}{}", std::string(filled, '#'), kWidth,
                                 100 * share, remark.empty() ? "" : "  ", remark));
}

}  // namespace tpuvp
