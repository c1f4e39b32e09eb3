#include "platform/studies/rtl/search.h"

#include <algorithm>
#include <tuple>

#include "platform/studies/rtl/random_bytes.h"
#include "platform/studies/rtl/synthesis.h"

namespace tpuvp {
namespace {

constexpr int kSampledSums = 4096;

// One multiplier's products for a sample of sums, ready for any adder.
class Sample {
 public:
  explicit Sample(const ArraySpec& spec) : products_(spec.rows * kSampledSums) {
    const Multiplier multiplier(spec.multiplier);
    RandomBytes random;
    for (size_t i = 0; i < products_.size(); ++i) {
      const int activation = random.Next(spec.lhs_signed);
      const int weight = random.Next(spec.rhs_signed);
      products_[i] = multiplier.Multiply(activation, weight);
      exact_[i % kSampledSums] += activation * weight;
    }
  }

  double RelativeError(const UnitChoice& choice) const {
    const Adder adder(choice);
    uint32_t sums[kSampledSums] = {};
    for (size_t first = 0; first < products_.size(); first += kSampledSums) {
      const uint32_t* products = &products_[first];
      for (int i = 0; i < kSampledSums; ++i) sums[i] = adder.Add(sums[i], products[i]);
    }
    int64_t errors = 0;
    int64_t magnitudes = 0;
    for (int i = 0; i < kSampledSums; ++i) {
      errors += std::abs(static_cast<int32_t>(sums[i]) - exact_[i]);
      magnitudes += std::abs(exact_[i]);
    }
    return static_cast<double>(errors) / static_cast<double>(magnitudes);
  }

 private:
  std::vector<uint32_t> products_;  // [row, sum]
  std::vector<int64_t> exact_ = std::vector<int64_t>(kSampledSums);
};

}  // namespace

double RelativeError(const ArraySpec& spec) { return Sample(spec).RelativeError(spec.adder); }

std::vector<Variant> VariantsWithin(const ArraySpec& spec, double relative_error_budget) {
  const std::vector<UnitChoice> adders = AllAdders();
  // A unit is synthesised only once it proves to be of use.
  std::vector<int64_t> adder_gates(adders.size());
  std::vector<Variant> variants;
  ArraySpec tried = spec;
  for (const UnitChoice& multiplier : AllMultipliers()) {
    tried.multiplier = multiplier;
    const Sample sample(tried);
    int64_t multiplier_gates = 0;
    for (size_t i = 0; i < adders.size(); ++i) {
      tried.adder = adders[i];
      const double error = sample.RelativeError(tried.adder);
      if (error > relative_error_budget) continue;
      if (multiplier_gates == 0) multiplier_gates = MultiplierGates(tried);
      if (adder_gates[i] == 0) adder_gates[i] = AdderGates(tried);
      variants.push_back({multiplier, tried.adder, error, multiplier_gates + adder_gates[i]});
    }
  }
  std::stable_sort(variants.begin(), variants.end(), [](const Variant& a, const Variant& b) {
    return std::tie(a.gates, a.relative_error) < std::tie(b.gates, b.relative_error);
  });
  return variants;
}

}  // namespace tpuvp
