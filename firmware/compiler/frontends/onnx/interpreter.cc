#include "firmware/compiler/frontends/onnx/interpreter.h"

#include <fmt/core.h>

#include "firmware/compiler/frontends/onnx/origins.h"

namespace tpuvp::compiler::onnx {
namespace {

// Of nodes, their inputs and outputs, and their attributes' entries.
constexpr int64_t kMaxInterpretedSteps = 4'000'000;
constexpr size_t kMaxOriginNameBytes = 512;

Attributes AttributesOf(const NodeProto& node, const Attributes* of_call) {
  Attributes attributes;
  for (const AttributeProto& attribute : node.attributes) {
    if (attribute.reference.empty()) {
      attributes[attribute.name] = &attribute;
    } else if (of_call != nullptr && of_call->count(attribute.reference) != 0) {
      attributes[attribute.name] = of_call->at(attribute.reference);
    }
  }
  return attributes;
}

// Floats are the chip's to compute, but for single numbers such as 1 / sqrt(head size).
bool IsShapeSized(const Tensor& x) {
  return ElementCount(x.shape()) <= (IsFloat(x.element()) ? 1 : kMaxShapeElements);
}

}  // namespace

// Stored tensors come first, so that loops and branches share them.
Interpreter::Interpreter(const ModelProto& model, GraphBuilder& builder, const Loading& loading,
                         Watcher watcher)
    : model_(model),
      builder_(builder),
      loading_(loading),
      watcher_(std::move(watcher)),
      functions_(model) {
  for (size_t i = 0; i < model.tensors.size(); ++i) {
    Binding& binding = stored_.emplace_back();
    binding.tensor = LoadTensor(builder, model, i, loading);
    const int64_t data_type = model.tensors[i].data_type;
    if (!ElementTypeOf(data_type)) binding.unsupported_type = data_type;
  }
}

Bindings Interpreter::RunMain(const Bindings& arguments) {
  return RunGraph(model_.graphs[model_.main_graph], arguments,
                  {nullptr, nullptr, "", model_.opset});
}

void Interpreter::Charge(size_t steps) {
  steps_ += steps;
  if (steps_ <= kMaxInterpretedSteps) return;
  builder_.Fail(
      fmt::format("with its functions inlined and its short loops unrolled, the model has over {} "
                  "nodes, inputs and outputs",
                  kMaxInterpretedSteps));
}

Binding Interpreter::Lookup(std::string_view name, const Frame& frame) const {
  if (name.empty()) return {};
  for (const Frame* around = &frame; around != nullptr; around = around->outer) {
    const auto found = around->values.find(name);
    if (found != around->values.end()) return found->second;
  }
  builder_.Fail(
      fmt::format("'{}' is not an input, an initializer or an earlier node's output", name));
}

Bindings Interpreter::RunGraph(const GraphProto& graph, const Bindings& arguments, Frame frame) {
  if (++depth_ > kMaxNesting)
    builder_.Fail(fmt::format("subgraphs and functions nest over {} deep", kMaxNesting));
  Charge(1 + graph.inputs.size() + graph.initializers.size() + graph.outputs.size());
  const int outer_origin = builder_.origin();
  for (const int index : graph.initializers)
    frame.values[model_.tensors[index].name] = stored_[index];
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    Binding& bound = frame.values[graph.inputs[i].name];
    const Binding argument = i < arguments.size() ? arguments[i] : Binding();
    if (argument.tensor || argument.sequence || argument.unsupported_type) bound = argument;
  }
  for (const NodeProto& node : graph.nodes) {
    Origin origin = OriginOf(node, loading_.file);
    const std::string name = origin.name =
        (frame.scope + origin.name).substr(0, kMaxOriginNameBytes);
    builder_.StartOrigin(std::move(origin));
    Bind(node, RunNode(node, frame, name), name, frame);
  }
  builder_.ResumeOrigin(outer_origin);
  Bindings results;
  for (const std::string_view output : graph.outputs) results.push_back(Lookup(output, frame));
  --depth_;
  return results;
}

Bindings Interpreter::RunNode(const NodeProto& node, const Frame& frame, const std::string& name) {
  Charge(1 + node.inputs.size() + node.outputs.size() + node.attributes.size());
  Bindings inputs;
  for (const std::string_view input : node.inputs) inputs.push_back(Lookup(input, frame));
  Attributes attributes = AttributesOf(node, frame.call_attributes);
  for (const auto& [key, attribute] : attributes)
    Charge(attribute->integers.size() + attribute->floats.size());

  const FunctionProto* function = functions_.CalledBy(node);
  const Rule* rule = FindRule(node.op_type);
  const size_t most_inputs = function != nullptr ? function->body.inputs.size() : rule->most_inputs;
  if (inputs.size() > most_inputs) {
    builder_.Fail(
        fmt::format("it has {} inputs, and takes at most {}", inputs.size(), most_inputs));
  }
  if (function != nullptr) {
    Charge(function->defaults.size());
    for (const AttributeProto& fallback : function->defaults)
      attributes.emplace(fallback.name, &fallback);
    return RunGraph(
        function->body, inputs,
        {nullptr, &attributes, name + "/", function->opset != 0 ? function->opset : model_.opset});
  }
  const auto run_subgraph = [&](const GraphProto& graph, const Bindings& arguments) {
    return RunGraph(graph, arguments, {&frame, frame.call_attributes, frame.scope, frame.opset});
  };
  const Surroundings surroundings{builder_,         known_,      model_,      stored_,
                                  loading_.as_bf16, frame.opset, run_subgraph};
  return rule->lower(Call(surroundings, node, std::move(inputs), std::move(attributes)));
}

void Interpreter::Bind(const NodeProto& node, Bindings results, const std::string& name,
                       Frame& frame) {
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.outputs[i].empty()) continue;
    if (i >= results.size()) builder_.Fail(fmt::format("it gives no output {}", i));
    if (std::optional<Tensor>& x = results[i].tensor) {
      if (x->rank() > kMaxTensorRank)
        builder_.Fail(fmt::format("its result has over {} dimensions", kMaxTensorRank));
      if (IsShapeSized(*x)) x = known_.Folded(*x);
    }
    if (results[i].sequence) Charge(results[i].sequence->size() / 64);
    if (depth_ == 1) watcher_(name, node.outputs[i], results[i]);
    frame.values[node.outputs[i]] = std::move(results[i]);
  }
}

}  // namespace tpuvp::compiler::onnx
