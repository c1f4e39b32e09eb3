#include "firmware/compiler/frontends/tensor/batch_norm.h"

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/reduction.h"

namespace tpuvp::compiler {
namespace {

// An operand, seen as a batch of values for each feature.
class Features {
 public:
  Features(const Tensor& x, const BatchNorm& norm) : x_(Real(x)), norm_(norm) {
    RequireDimensions(x.builder(), {norm.feature_dimension}, x.rank());
    batch_ = OtherDimensions(x.rank(), {norm.feature_dimension});
  }

  static Tensor Real(const Tensor& x) {
    x.Require(IsFloat(x.element()), "it takes only floats");
    return Convert(x, ElementType::kF32);
  }

  Tensor PerFeature(const Tensor& list) const {
    list.Require(list.shape() == Shape{x_.size(norm_.feature_dimension)},
                 "its statistics, scale and offset need an element for each feature");
    return Real(list);
  }
  Tensor Spread(const Tensor& list) const {
    return Broadcast(PerFeature(list), x_.shape(), {norm_.feature_dimension});
  }
  Tensor Total(const Tensor& values) const { return Sum(Real(values), batch_); }
  double count() const { return ElementCount(SizesOf(x_.shape(), batch_)); }
  Tensor Centered(const Tensor& mean) const { return x_ - Spread(mean); }
  Tensor InverseDeviation(const Tensor& variance) const {
    return Lane("v.rsqrt", ElementType::kF32, {PerFeature(variance) + norm_.epsilon});
  }

 private:
  Tensor x_;
  BatchNorm norm_;
  Dimensions batch_;
};

}  // namespace

Tensor NormalizeBatch(const Tensor& x, const Tensor& scale, const Tensor& offset,
                      const BatchStatistics& statistics, const BatchNorm& norm) {
  const Features features(x, norm);
  const Tensor factor = features.PerFeature(scale) * features.InverseDeviation(statistics.variance);
  return Convert(
      features.Centered(statistics.mean) * features.Spread(factor) + features.Spread(offset),
      x.element());
}

BatchStatistics StatisticsOfBatch(const Tensor& x, const BatchNorm& norm) {
  const Features features(x, norm);
  const Tensor mean = features.Total(x) / features.count();
  const Tensor centered = features.Centered(mean);
  return {mean, features.Total(centered * centered) / features.count()};
}

Tensors BatchNormGradients(const Tensor& x, const Tensor& scale, const BatchStatistics& statistics,
                           const Tensor& result_gradient, const BatchNorm& norm) {
  const Features features(x, norm);
  const Tensor gradient = Features::Real(result_gradient);
  const Tensor inverse = features.InverseDeviation(statistics.variance);
  const Tensor normalized = features.Centered(statistics.mean) * features.Spread(inverse);
  const Tensor of_scale = features.Total(gradient * normalized);
  const Tensor of_offset = features.Total(gradient);
  const Tensor through_statistics = features.Spread(of_offset / features.count()) +
                                    normalized * features.Spread(of_scale / features.count());
  const Tensor of_x =
      (gradient - through_statistics) * features.Spread(features.PerFeature(scale) * inverse);
  return {Convert(of_x, x.element()), Convert(of_scale, scale.element()),
          Convert(of_offset, scale.element())};
}

}  // namespace tpuvp::compiler
