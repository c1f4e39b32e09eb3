#include "platform/studies/calibrate/minimise.h"

#include <nlopt.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <memory>

namespace tpuvp {
namespace {

constexpr double kFirstStepOfValue = 0.15;
constexpr double kTolerance = 1e-3;

struct Search {
  const std::function<double(const std::vector<double>&)>& cost;
  nlopt_opt optimiser;
  std::exception_ptr failure;
};

// An exception must not cross NLopt's C frames.
double Evaluate(unsigned size, const double* point, double* /*gradient*/, void* data) {
  Search& search = *static_cast<Search*>(data);
  try {
    return search.cost({point, point + size});
  } catch (...) {
    search.failure = std::current_exception();
    nlopt_force_stop(search.optimiser);
    return HUGE_VAL;
  }
}

}  // namespace

std::vector<double> Minimise(const std::vector<SearchRange>& ranges, int tries,
                             const std::function<double(const std::vector<double>&)>& cost) {
  const std::unique_ptr<nlopt_opt_s, void (*)(nlopt_opt)> optimiser(
      nlopt_create(NLOPT_LN_NELDERMEAD, ranges.size()), nlopt_destroy);
  std::vector<double> point;
  std::vector<double> steps;
  for (const auto& [start, low, high] : ranges) {
    nlopt_set_lower_bound(optimiser.get(), point.size(), low);
    nlopt_set_upper_bound(optimiser.get(), point.size(), high);
    point.push_back(std::clamp(start, low, high));
    steps.push_back(std::min(high - low, point.back() == 0 ? high - low : std::abs(point.back())) *
                    kFirstStepOfValue);
  }
  Search search{cost, optimiser.get(), nullptr};
  nlopt_set_min_objective(optimiser.get(), Evaluate, &search);
  nlopt_set_initial_step(optimiser.get(), steps.data());
  nlopt_set_xtol_rel(optimiser.get(), kTolerance);
  nlopt_set_maxeval(optimiser.get(), tries);
  double least = 0;
  nlopt_optimize(optimiser.get(), point.data(), &least);
  if (search.failure) std::rethrow_exception(search.failure);
  return point;
}

}  // namespace tpuvp
