#pragma once

#include <optional>
#include <string>

namespace tpuvp {

struct ProfileOptions {
  bool critical_path = false;
  bool timeline = false;
  bool html = false;
  // Those on the timeline, as typed. The HTML report shows the first.
  std::optional<std::string> chips;
};

}  // namespace tpuvp
