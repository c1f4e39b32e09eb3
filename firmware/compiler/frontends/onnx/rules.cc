#include "firmware/compiler/frontends/onnx/rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "firmware/compiler/frontends/onnx/stored_tensors.h"
#include "support/spelling.h"

namespace tpuvp::compiler::onnx {

Call::Call(const Surroundings& surroundings, const NodeProto& node, Bindings inputs,
           Attributes attributes)
    : surroundings_(surroundings),
      node_(node),
      inputs_(std::move(inputs)),
      attributes_(std::move(attributes)) {}

void Call::Require(bool condition, const char* cause) const {
  if (!condition) Fail(cause);
}

bool Call::Has(size_t index) const {
  if (index >= inputs_.size()) return false;
  const Binding& input = inputs_[index];
  return input.tensor || input.sequence || input.unsupported_type;
}

const Binding& Call::Input(size_t index) const {
  if (!Has(index)) Fail(fmt::format("its input {} is missing", index));
  return inputs_[index];
}

const Tensor& Call::TensorIn(const Binding& binding) const {
  if (binding.unsupported_type) Fail(UnsupportedTypeText(*binding.unsupported_type));
  Require(!binding.sequence, "it has a sequence where it needs a tensor");
  Require(binding.tensor.has_value(), "one of its values is missing");
  return *binding.tensor;
}

Tensors Call::AllTensors() const {
  Tensors tensors = {(*this)[0]};
  for (size_t i = 1; i < inputs_.size(); ++i) tensors.push_back((*this)[i]);
  return tensors;
}

const Tensor& Call::Real(size_t index, int least_rank) const {
  const Tensor& x = (*this)[index];
  if (!IsFloat(x.element())) Fail(fmt::format("it does not take {}", NameOf(x.element())));
  if (x.rank() < least_rank) {
    Fail(fmt::format("its input {} needs at least {} dimensions", index, least_rank));
  }
  return x;
}

Tensor Call::Scalar(size_t index) const { return Reshape((*this)[index], {}); }

bool Call::Wants(size_t output) const {
  return output < node_.outputs.size() && !node_.outputs[output].empty();
}

void Call::FailAsUnknown(size_t index) const {
  Fail(fmt::format(
      "its result's shape depends on the data in '{}', and the chip needs fixed shapes; make that "
      "a constant, compute it from constants and shapes, or fix a scalar input with -D NAME=VALUE",
      node_.inputs[index]));
}

Shape Call::KnownIntegers(size_t index) const {
  std::optional<Shape> integers = known().Integers((*this)[index]);
  if (!integers) FailAsUnknown(index);
  return std::move(*integers);
}

int64_t Call::KnownInteger(size_t index) const {
  const Shape integers = KnownIntegers(index);
  if (integers.size() != 1) Fail(fmt::format("'{}' must be one number", node_.inputs[index]));
  return integers[0];
}

std::vector<double> Call::KnownReals(size_t index) const {
  std::optional<std::vector<double>> reals = known().Reals((*this)[index]);
  if (!reals) FailAsUnknown(index);
  return std::move(*reals);
}

std::optional<Shape> Call::AttributeOrInput(std::string_view name, size_t index) const {
  if (const auto* list = Find(name, AttributeProto::Type::kIntegers)) return list->integers;
  return Has(index) ? std::optional(KnownIntegers(index)) : std::nullopt;
}

const AttributeProto* Call::Find(std::string_view name, AttributeProto::Type type) const {
  const auto found = attributes_.find(name);
  if (found == attributes_.end()) return nullptr;
  if (found->second->type != type) Fail(fmt::format("its attribute {} has the wrong type", name));
  return found->second;
}

const AttributeProto& Call::Get(std::string_view name, AttributeProto::Type type) const {
  const AttributeProto* attribute = Find(name, type);
  if (attribute == nullptr) Fail(fmt::format("it needs the attribute {}", name));
  return *attribute;
}

int64_t Call::Integer(std::string_view name, std::optional<int64_t> if_absent) const {
  if (if_absent && attributes_.count(name) == 0) return *if_absent;
  return Get(name, AttributeProto::Type::kInteger).integers[0];
}

double Call::Float(std::string_view name, double if_absent) const {
  const AttributeProto* attribute = Find(name, AttributeProto::Type::kFloat);
  return attribute != nullptr ? attribute->floats[0] : if_absent;
}

Shape Call::Sizes(std::string_view name, size_t count, int64_t if_absent) const {
  const AttributeProto* list = Find(name, AttributeProto::Type::kIntegers);
  if (list == nullptr || list->integers.empty()) return Shape(count, if_absent);
  const auto fits = [](int64_t size) { return size >= 0 && size <= INT32_MAX; };
  if (list->integers.size() != count ||
      !std::all_of(list->integers.begin(), list->integers.end(), fits)) {
    Fail(fmt::format("{} must be {} numbers from 0 to 2^31 - 1", name, count));
  }
  return list->integers;
}

std::string_view Call::Choice(std::string_view name, const Names& choices) const {
  const AttributeProto* attribute = Find(name, AttributeProto::Type::kString);
  if (attribute == nullptr) return choices[0];
  const std::string_view choice = attribute->strings[0];
  if (std::count(choices.begin(), choices.end(), choice) != 0) return choice;
  Fail(fmt::format("{} is '{:.60}'; expected {}", name, choice, Alternatives(choices)));
}

ElementType Call::TypeNumbered(int64_t data_type) const {
  const std::optional<ElementType> element = ElementTypeOf(data_type);
  if (!element) Fail(UnsupportedTypeText(data_type));
  return *element;
}

const Binding& Call::Stored(const AttributeProto& attribute) const {
  return surroundings_.stored[attribute.tensor];
}

const GraphProto& Call::Subgraph(std::string_view name) const {
  return surroundings_.model.graphs[Get(name, AttributeProto::Type::kGraph).graph];
}

Bindings Call::Run(const GraphProto& graph, const Bindings& arguments) const {
  if (graph.inputs.size() != arguments.size()) {
    Fail(fmt::format("its subgraph has {} inputs, not {}", graph.inputs.size(), arguments.size()));
  }
  return surroundings_.run_graph(graph, arguments);
}

int Call::Axis(int64_t axis, int rank) const {
  if (axis < -rank || axis >= rank)
    Fail(fmt::format("axis {} is outside a rank of {}", axis, rank));
  return axis < 0 ? axis + rank : axis;
}

Dimensions Call::Axes(const Shape& axes, int rank) const {
  Dimensions dimensions;
  for (const int64_t axis : axes) dimensions.push_back(Axis(axis, rank));
  RequireDimensions(builder(), dimensions, rank);
  return dimensions;
}

const Rule* FindRule(std::string_view op_type) {
  static const auto kRules = [] {
    std::unordered_map<std::string_view, Rule> rules;
    for (const auto list : {AttentionRules, ControlRules, ElementwiseRules, IndexingRules,
                            LayoutRules, MatmulRules, QuantizationRules, RecurrentRules,
                            ReductionRules, ResizeRules, SequenceRules, WindowRules}) {
      for (const Rule& rule : list()) rules.emplace(rule.name, rule);
    }
    return rules;
  }();
  const auto found = kRules.find(op_type);
  return found != kRules.end() ? &found->second : nullptr;
}

}  // namespace tpuvp::compiler::onnx
