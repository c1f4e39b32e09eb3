#pragma once

#include <optional>
#include <string>

namespace tpuvp {

// The range in which a number of the report is expected.
struct ReportBound {
  std::string path;  // "units.mxu.utilisation"
  std::string place;
  std::optional<double> min;
  std::optional<double> max;
};

// How one expectation turned out.
struct Verdict {
  std::string place;
  bool holds = false;
  std::string text;
};

}  // namespace tpuvp
