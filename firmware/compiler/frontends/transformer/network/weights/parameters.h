#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "firmware/compiler/frontends/transformer/network/layer_loop.h"
#include "firmware/compiler/frontends/transformer/network/weights/weights.h"

namespace tpuvp::compiler::transformer {

// The kind of the weights that belong to no layer.
inline constexpr int kOuter = -1;
inline constexpr char kScalesSuffix[] = "_scales";

// An argument that holds a weight, for all layers of a kind along a first dimension.
struct Parameter {
  int kind = kOuter;
  Weight weight;
  Packing packing;
  // "weights.full.q"
  std::string argument;
  TensorType whole;
  Cuts cuts;
  // Of one layer's part, if the fsdp axis cuts that further.
  std::optional<Cut> fsdp_cut;
  bool trained = false;
  Tensor value;
};

// "weights.full.q", or "weights.embedding".
std::string ArgumentName(const Description& model, int kind, const std::string& weight);

// All the arguments that hold a model.
class Parameters {
 public:
  // Declares the weights.
  explicit Parameters(Shard& shard);

  // Of a weight of that shape and those cuts. It is trained.
  const Parameter& AddFactor(int kind, const Weight& factor);

  const std::deque<Parameter>& all() const { return all_; }
  const Parameter* Find(int kind, const std::string& name) const;
  int64_t weight_count() const { return weight_count_; }

 private:
  void AddWeight(int kind, const Weight& weight);
  Parameter& Declare(Parameter parameter, const TensorType& type);

  Shard& shard_;
  std::deque<Parameter> all_;
  int64_t weight_count_ = 0;
};

// A chip's part of a weight, as it is stored.
struct PackedWeight {
  Traced codes;
  Tensor scales;
  Packing packing;

  // One expert's.
  PackedWeight At(const Position& expert) const;
  Traced Unpacked(ElementType element) const;
};

// The weights of one layer, or the outer ones. Each is gathered when it is first asked for.
class WeightReader {
 public:
  WeightReader(Shard& shard, const Parameters& parameters, std::optional<LayerPlace> layer = {})
      : shard_(shard), parameters_(parameters), layer_(std::move(layer)) {}

  const LayerPlace& layer() const { return *layer_; }
  const Parameter* Find(const std::string& name) const {
    return parameters_.Find(layer_ ? layer_->kind : kOuter, name);
  }
  PackedWeight Packed(const std::string& name);
  Traced Get(const std::string& name) { return Packed(name).Unpacked(shard_.element()); }

 private:
  Traced Gathered(const Parameter& parameter);

  Shard& shard_;
  const Parameters& parameters_;
  std::optional<LayerPlace> layer_;
  std::map<const Parameter*, Traced> gathered_;
};

}  // namespace tpuvp::compiler::transformer
