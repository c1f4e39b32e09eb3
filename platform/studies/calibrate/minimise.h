#pragma once

#include <functional>
#include <vector>

namespace tpuvp {

struct SearchRange {
  double start;
  double low;
  double high;
};

// The point of least cost that Nelder-Mead finds in at most `tries` calls. It needs no gradient,
// which a cost made of whole cycles and tile choices does not have.
std::vector<double> Minimise(const std::vector<SearchRange>& ranges, int tries,
                             const std::function<double(const std::vector<double>&)>& cost);

}  // namespace tpuvp
