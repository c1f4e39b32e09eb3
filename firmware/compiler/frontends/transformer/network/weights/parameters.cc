#include "firmware/compiler/frontends/transformer/network/weights/parameters.h"

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/layout.h"
#include "firmware/compiler/frontends/tensor/packing.h"

namespace tpuvp::compiler::transformer {
namespace {

// Vectors are too small to be worth it. The first dimension is best, since it gathers in place.
std::optional<Cut> FsdpCutOf(const Shape& part, const Weight& weight, const Plan& plan) {
  const Axis axis = plan.fsdp_axis(weight.of_experts());
  if (axis.size == 1 || part.size() < 2 || weight.role == Weight::Role::kFactor)
    return std::nullopt;
  for (size_t i = 0; i < part.size(); ++i) {
    if (part[i] % axis.size == 0) return Cut{static_cast<int>(i), axis};
  }
  return std::nullopt;
}

}  // namespace

std::string ArgumentName(const Description& model, int kind, const std::string& weight) {
  return "weights." + (kind == kOuter ? weight : model.kinds[kind].name + "." + weight);
}

Parameters::Parameters(Shard& shard) : shard_(shard) {
  const Description& model = shard.model();
  const std::vector<Weight> outer = OuterWeightsOf(model, shard.plan());
  AddWeight(kOuter, outer[0]);
  for (size_t kind = 0; kind < model.kinds.size(); ++kind) {
    for (const Weight& weight : WeightsOf(model, model.kinds[kind], shard.plan()))
      AddWeight(kind, weight);
  }
  for (size_t i = 1; i < outer.size(); ++i) AddWeight(kOuter, outer[i]);
}

void Parameters::AddWeight(int kind, const Weight& weight) {
  const Description& model = shard_.model();
  weight_count_ +=
      ElementCount(weight.shape) * (kind == kOuter ? 1 : model.kinds[kind].layer_count);
  Parameter parameter{kind, weight, PackingOf(model, kind, weight),
                      ArgumentName(model, kind, weight.name)};
  parameter.trained =
      shard_.workload().phase == Phase::kTrain && weight.role != Weight::Role::kUntrained;
  if (parameter.packing.format == WeightFormat::kPlain) {
    // A router's offsets differ by less than a bf16 could tell.
    const bool is_wide = parameter.trained || weight.name == "router_offsets";
    Declare(parameter, {is_wide ? ElementType::kF32 : shard_.element(), weight.shape});
    return;
  }
  Declare(parameter, parameter.packing.CodesOf(weight.shape));
  parameter.weight.name += kScalesSuffix;
  parameter.argument += kScalesSuffix;
  Declare(parameter, parameter.packing.ScalesOf(weight.shape));
}

const Parameter& Parameters::AddFactor(int kind, const Weight& factor) {
  Parameter parameter{
      kind, factor, {}, "lora." + shard_.model().kinds[kind].name + "." + factor.name};
  parameter.trained = true;
  return Declare(parameter, {ElementType::kF32, factor.shape});
}

Parameter& Parameters::Declare(Parameter parameter, const TensorType& type) {
  parameter.whole = type;
  parameter.cuts = parameter.weight.cuts;
  parameter.fsdp_cut =
      FsdpCutOf(PartShape(type.shape, parameter.cuts), parameter.weight, shard_.plan());
  if (parameter.fsdp_cut) parameter.cuts.push_back(*parameter.fsdp_cut);
  if (parameter.kind != kOuter) {
    const int64_t places = shard_.model().kinds[parameter.kind].stack.size();
    parameter.whole.shape = Concatenated({places}, type.shape);
    for (Cut& cut : parameter.cuts) ++cut.dimension;
    parameter.cuts.push_back({0, shard_.plan().stage_axis()});
  }
  parameter.value = parameter.trained
                        ? shard_.State(parameter.argument, parameter.whole, parameter.cuts)
                        : shard_.Argument(parameter.argument, parameter.whole, parameter.cuts);
  return all_.emplace_back(std::move(parameter));
}

const Parameter* Parameters::Find(int kind, const std::string& name) const {
  for (const Parameter& parameter : all_) {
    if (parameter.kind == kind && parameter.weight.name == name) return &parameter;
  }
  return nullptr;
}

PackedWeight PackedWeight::At(const Position& expert) const {
  const bool is_plain = packing.format == WeightFormat::kPlain;
  return {Traced(Pick(codes.value(), 0, expert)), is_plain ? scales : Pick(scales, 0, expert),
          packing};
}

Traced PackedWeight::Unpacked(ElementType element) const {
  if (packing.format == WeightFormat::kPlain) return codes;
  Tensor numbers = SplitDimension(codes.value(), 0, scales.size(0));
  const bool is_mx = packing.format == WeightFormat::kMxfp4;
  if (IsFourBits(packing.format)) {
    // A byte pairs the two halves of a group.
    const Tensor bytes = SplitDimension(numbers, 1, 1);
    numbers = Unpack({bytes.value(), 1},
                     {is_mx ? ElementType::kF4E2M1 : ElementType::kI4,
                      {bytes.size(0), 2, bytes.size(2), bytes.size(3)}},
                     bytes.builder());
  }
  const Tensor factors =
      Convert(is_mx ? Bitcast(scales, ElementType::kF8E8M0) : scales, ElementType::kF32);
  const Tensor matrix = Convert(numbers, ElementType::kF32) *
                        Broadcast(factors, numbers.shape(), {0, numbers.rank() - 1});
  return Traced(
      Reshape(Convert(matrix, element), {scales.size(0) * packing.group, scales.size(1)}));
}

PackedWeight WeightReader::Packed(const std::string& name) {
  const Parameter& parameter = *Find(name);
  PackedWeight packed{Gathered(parameter), {}, parameter.packing};
  if (const Parameter* scales = Find(name + kScalesSuffix))
    packed.scales = Gathered(*scales).value();
  return packed;
}

Traced WeightReader::Gathered(const Parameter& parameter) {
  if (const auto found = gathered_.find(&parameter); found != gathered_.end()) return found->second;
  Tensor part = layer_ ? layer_->Read(parameter.value) : parameter.value;
  if (parameter.fsdp_cut) {
    part = shard_.AllGather(parameter.trained ? Convert(part, shard_.element()) : part,
                            *parameter.fsdp_cut);
  }
  return gathered_.emplace(&parameter, Traced(part)).first->second;
}

}  // namespace tpuvp::compiler::transformer
