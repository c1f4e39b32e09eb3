#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <unordered_map>

#include "firmware/compiler/frontends/onnx/rules.h"
#include "firmware/compiler/frontends/onnx/stored_tensors.h"
#include "firmware/compiler/frontends/onnx/survey.h"

namespace tpuvp::compiler::onnx {

// Walks a model that RequireSupported has passed, and applies each node's rule. Functions are
// inlined.
class Interpreter {
 public:
  // It is told of each result of the main graph's own nodes, with the node's name and its own.
  using Watcher = std::function<void(const std::string&, std::string_view, const Binding&)>;

  Interpreter(const ModelProto& model, GraphBuilder& builder, const Loading& loading,
              Watcher watcher);

  // There is an argument for each input. One that was left out takes its initializer.
  Bindings RunMain(const Bindings& arguments);

 private:
  struct Frame {
    // The graph around a subgraph, whose names it sees.
    const Frame* outer = nullptr;
    // Of the function call that it is in.
    const Attributes* call_attributes = nullptr;
    std::string scope;
    int64_t opset = 0;
    std::unordered_map<std::string_view, Binding> values;
  };

  Bindings RunGraph(const GraphProto& graph, const Bindings& arguments, Frame frame);
  Bindings RunNode(const NodeProto& node, const Frame& frame, const std::string& name);
  void Bind(const NodeProto& node, Bindings results, const std::string& name, Frame& frame);
  Binding Lookup(std::string_view name, const Frame& frame) const;
  void Charge(size_t steps);

  const ModelProto& model_;
  GraphBuilder& builder_;
  const Loading& loading_;
  Watcher watcher_;
  Functions functions_;
  KnownValues known_;
  Bindings stored_;
  int depth_ = 0;
  int64_t steps_ = 0;
};

}  // namespace tpuvp::compiler::onnx
