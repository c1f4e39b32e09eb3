#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "firmware/compiler/frontends/onnx/known_values.h"
#include "firmware/compiler/frontends/onnx/proto.h"
#include "firmware/compiler/frontends/tensor/tensor.h"

// A rule says what one operator means, in the functions of frontends/tensor.

namespace tpuvp::compiler::onnx {

inline constexpr int64_t kMaxSequenceLength = 4096;

// The real numbers (values - zero_point) * scale. The scale is f32. It and the zero point have the
// rank of the values, and the size 1 along dimensions that share them.
struct Quantized {
  Tensor values;
  Tensor scale;
  Tensor zero_point;
};

// What a name in a graph stands for. With none of its members, an input that was left out.
struct Binding {
  Binding() = default;
  Binding(const Tensor& value) : tensor(value) {}

  std::optional<Tensor> tensor;
  std::shared_ptr<const Tensors> sequence;
  // What the tensor was dequantised from.
  std::shared_ptr<const Quantized> quantized;
  // A stored tensor's type, if the chip lacks it. Cast can still read doubles, from `tensor`.
  std::optional<int64_t> unsupported_type;
};

using Bindings = std::vector<Binding>;
using Attributes = std::map<std::string_view, const AttributeProto*>;

// What a rule may ask of the interpreter.
struct Surroundings {
  GraphBuilder& builder;
  KnownValues& known;
  const ModelProto& model;
  // One for each of the model's tensors.
  const Bindings& stored;
  // The model's f32 runs as bf16.
  bool as_bf16;
  int64_t opset;
  std::function<Bindings(const GraphProto&, const Bindings&)> run_graph;
};

// One node with its inputs. Whatever is missing or of the wrong kind throws InputError.
class Call {
 public:
  Call(const Surroundings& surroundings, const NodeProto& node, Bindings inputs,
       Attributes attributes);

  GraphBuilder& builder() const { return surroundings_.builder; }
  KnownValues& known() const { return surroundings_.known; }
  int64_t opset() const { return surroundings_.opset; }
  bool as_bf16() const { return surroundings_.as_bf16; }
  int f32_passes() const { return builder().limits().f32_passes; }
  [[noreturn]] void Fail(const std::string& cause) const { builder().Fail(cause); }
  void Require(bool condition, const char* cause) const;

  const Bindings& inputs() const { return inputs_; }
  bool Has(size_t index) const;
  const Binding& Input(size_t index) const;
  const Tensor& operator[](size_t index) const { return TensorIn(Input(index)); }
  const Tensor& TensorIn(const Binding& binding) const;
  Tensors AllTensors() const;
  // An input that must be of a float type and have at least this rank.
  const Tensor& Real(size_t index, int least_rank = 0) const;
  // An input of one element, with rank 0.
  Tensor Scalar(size_t index) const;
  size_t output_count() const { return node_.outputs.size(); }
  bool Wants(size_t output) const;

  // Inputs that decide a shape, and so must be known when compiling.
  Shape KnownIntegers(size_t index) const;
  int64_t KnownInteger(size_t index) const;
  std::vector<double> KnownReals(size_t index) const;
  // What early opsets have as an attribute and later ones as an input.
  std::optional<Shape> AttributeOrInput(std::string_view name, size_t index) const;

  // Null if it is absent.
  const AttributeProto* Find(std::string_view name, AttributeProto::Type type) const;
  const AttributeProto& Get(std::string_view name, AttributeProto::Type type) const;
  int64_t Integer(std::string_view name, std::optional<int64_t> if_absent = std::nullopt) const;
  bool Flag(std::string_view name) const { return Integer(name, 0) != 0; }
  double Float(std::string_view name, double if_absent) const;
  // Sizes, each within an i32.
  Shape Sizes(std::string_view name, size_t count, int64_t if_absent) const;
  // One of the choices; the first if it is absent.
  std::string_view Choice(std::string_view name, const Names& choices) const;
  ElementType TypeNumbered(int64_t data_type) const;
  const Binding& Stored(const AttributeProto& attribute) const;
  const GraphProto& Subgraph(std::string_view name) const;
  Bindings Run(const GraphProto& graph, const Bindings& arguments) const;

  // Negative ones count from the end.
  int Axis(int64_t axis, int rank) const;
  Dimensions Axes(const Shape& axes, int rank) const;

 private:
  [[noreturn]] void FailAsUnknown(size_t index) const;

  const Surroundings& surroundings_;
  const NodeProto& node_;
  Bindings inputs_;
  Attributes attributes_;
};

inline constexpr size_t kAnyInputCount = SIZE_MAX;

struct Rule {
  std::string_view name;
  size_t most_inputs;
  std::function<Bindings(const Call&)> lower;
  // Those that it knows in any opset, between spaces.
  std::string_view attributes;
  // Before this opset, the operator meant something else.
  int64_t first_opset = 1;
};

using Rules = std::vector<Rule>;

Rules AttentionRules();
Rules ControlRules();
Rules ElementwiseRules();
Rules IndexingRules();
Rules LayoutRules();
Rules MatmulRules();
Rules QuantizationRules();
Rules RecurrentRules();
Rules ReductionRules();
Rules ResizeRules();
Rules SequenceRules();
Rules WindowRules();

// Null if there is none.
const Rule* FindRule(std::string_view op_type);

}  // namespace tpuvp::compiler::onnx
