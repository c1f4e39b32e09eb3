#include "firmware/compiler/frontends/onnx/reader.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

#include "firmware/compiler/frontends/onnx/input_shapes.h"
#include "firmware/compiler/frontends/onnx/interpreter.h"
#include "firmware/compiler/frontends/onnx/operands.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/host_tensors.h"
#include "support/input_error.h"

namespace tpuvp::compiler {
namespace onnx {
namespace {

Loading LoadingOf(const std::string& file, const ModelOptions& options) {
  Loading loading{file, std::make_shared<MappedFile>(file), /*as_bf16=*/false, options.timing_only};
  for (const auto& [name, text] : options.defines) {
    if (name != kTypeDefine) continue;
    if (text != "f32" && text != "bf16")
      throw InputError(file, fmt::format("type is '{}'; expected f32 or bf16", text));
    loading.as_bf16 = text == "bf16";
  }
  return loading;
}

// Connects the main graph to the host: its inputs and outputs become the manifest's tensors.
class Reader {
 public:
  Reader(const ModelProto& model, const Loading& loading, const Limits& limits,
         const ModelOptions& options)
      : model_(model),
        main_(model.graphs[model.main_graph]),
        options_(options),
        loading_(loading),
        builder_(loading.file, limits) {}

  Graph Read() {
    builder_.StartOrigin({"main", "graph", ""});
    const Bindings arguments = AddArguments();
    Interpreter interpreter(
        model_, builder_, loading_,
        [this](const std::string& node, std::string_view output, const Binding& value) {
          NoteResult(node, std::string(output), value);
        });
    const Bindings results = interpreter.RunMain(arguments);
    if (results.empty()) Fail("its graph has no outputs");
    for (size_t i = 0; i < results.size(); ++i)
      AddOutputs(TensorRole::kResult, std::string(main_.outputs[i]), results[i]);
    for (const std::string& pattern : options_.dump_patterns) {
      if (matched_patterns_.count(pattern) != 0) continue;
      Fail(fmt::format("--dump '{}' matches no node or value outside subgraphs and functions",
                       pattern));
    }
    for (const auto& [name, value] : dumps_) AddOutputs(TensorRole::kDump, name, value);
    return builder_.Finish(std::move(outputs_));
  }

 private:
  [[noreturn]] void Fail(const std::string& cause) const { throw InputError(loading_.file, cause); }

  ElementType AsDeployed(ElementType element) const {
    return loading_.as_bf16 && element == ElementType::kF32 ? ElementType::kBf16 : element;
  }

  // Removes the defines that name an input of rank 0, and gives their values.
  std::map<std::string_view, int64_t> TakeFixedScalars(const std::vector<ValueInfoProto>& inputs,
                                                       Defines& defines) const {
    std::map<std::string_view, int64_t> values;
    for (const ValueInfoProto& input : inputs) {
      if (!input.shape || !input.shape->empty()) continue;
      const auto is_other = [&](const auto& define) { return define.first != input.name; };
      const auto own = std::stable_partition(defines.begin(), defines.end(), is_other);
      for (auto define = own; define != defines.end(); ++define) {
        const std::string& text = define->second;
        const auto [end, error] =
            std::from_chars(text.data(), text.data() + text.size(), values[input.name]);
        if (error != std::errc() || *end != 0)
          Fail(fmt::format("{}={} is not a whole number", input.name, text));
      }
      defines.erase(own, defines.end());
    }
    return values;
  }

  // An input that has an initializer keeps it, and is no argument.
  Bindings AddArguments() {
    std::set<std::string_view> taken;
    for (const int index : main_.initializers) taken.insert(model_.tensors[index].name);
    std::vector<ValueInfoProto> fed;
    std::vector<size_t> places;
    for (size_t i = 0; i < main_.inputs.size(); ++i) {
      const ValueInfoProto& input = main_.inputs[i];
      if (!taken.insert(input.name).second) continue;
      if (input.data_type == 0)
        Fail(fmt::format("input '{}' is not a tensor; pass each tensor by itself", input.name));
      if (!ElementTypeOf(input.data_type))
        Fail(fmt::format("input '{}': {}", input.name, UnsupportedTypeText(input.data_type)));
      fed.push_back(input);
      places.push_back(i);
    }
    ModelOptions of_shapes = options_;
    const std::map<std::string_view, int64_t> fixed = TakeFixedScalars(fed, of_shapes.defines);
    const std::vector<Shape> shapes = ShapesOfInputs(fed, of_shapes, loading_.file);
    Bindings arguments(main_.inputs.size());
    for (size_t i = 0; i < fed.size(); ++i) {
      const TensorType type{AsDeployed(*ElementTypeOf(fed[i].data_type)), shapes[i]};
      arguments[places[i]] = DeclareArgument(
          builder_, {TensorRole::kArgument, std::string(fed[i].name), type.element, type.shape},
          type.shape, Donation::kKept);
      if (fixed.count(fed[i].name) == 0) continue;
      const int64_t value = fixed.at(fed[i].name);
      arguments[places[i]] = Convert(Int64s(builder_, {}, {value}), type.element);
      builder_.AddNotice(
          fmt::format("the model was compiled for {} = {}, and does not read that argument",
                      fed[i].name, value));
    }
    return arguments;
  }

  void NoteResult(const std::string& node, const std::string& output, const Binding& value) {
    origin_of_[output] = builder_.origin();
    bool wanted = false;
    for (const std::string& pattern : options_.dump_patterns) {
      const auto matches = [&](const std::string& name) {
        return fnmatch(pattern.c_str(), name.c_str(), FNM_LEADING_DIR) == 0;
      };
      if (!matches(node) && !matches(output)) continue;
      wanted = true;
      matched_patterns_.insert(pattern);
    }
    if (wanted) dumps_.emplace_back(output, value);
  }

  // A sequence becomes one for each of its tensors.
  void AddOutputs(TensorRole role, const std::string& name, const Binding& value) {
    if (value.unsupported_type)
      Fail(fmt::format("output '{}': {}", name, UnsupportedTypeText(*value.unsupported_type)));
    if (!value.tensor && !value.sequence) Fail(fmt::format("output '{}' has no value", name));
    builder_.ResumeOrigin(origin_of_[name]);
    if (value.tensor) return AddOutput(role, name, *value.tensor);
    for (size_t i = 0; i < value.sequence->size(); ++i)
      AddOutput(role, fmt::format("{}[{}]", name, i), (*value.sequence)[i]);
  }

  void AddOutput(TensorRole role, const std::string& name, const Tensor& value) {
    const Tensor x = Convert(value, AsDeployed(value.element()));
    outputs_.push_back(DeclareResult({role, name, x.element(), x.shape()}, x));
  }

  const ModelProto& model_;
  const GraphProto& main_;
  const ModelOptions& options_;
  const Loading& loading_;
  GraphBuilder builder_;
  std::map<std::string, int> origin_of_;
  std::set<std::string> matched_patterns_;
  std::vector<std::pair<std::string, Binding>> dumps_;
  Values outputs_;
};

}  // namespace
}  // namespace onnx

Graph ReadOnnx(const std::string& file, const Limits& limits, const ModelOptions& options) {
  if (limits.chips != 1)
    throw InputError(file, "an ONNX model runs on one chip; leave out --topology");
  const onnx::Loading loading = onnx::LoadingOf(file, options);
  const onnx::ModelProto model = onnx::DecodeModel(loading.mapping->bytes(), file);
  onnx::RequireSupported(model, file);
  return onnx::Reader(model, loading, limits, options).Read();
}

}  // namespace tpuvp::compiler
