#include "firmware/compiler/frontends/onnx/survey.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "firmware/compiler/frontends/onnx/origins.h"
#include "firmware/compiler/frontends/onnx/rules.h"
#include "support/input_error.h"

namespace tpuvp::compiler::onnx {
namespace {

constexpr size_t kMostListedProblems = 200;

bool IsListed(std::string_view word, std::string_view words) {
  return fmt::format(" {} ", words).find(fmt::format(" {} ", word)) != std::string::npos;
}

std::string_view AdviceFor(const NodeProto& node) {
  if (!node.domain.empty()) return "export with standard operators, and no runtime's own fusions";
  if (IsListed(node.op_type, "Compress NonMaxSuppression NonZero Unique")) {
    return "its result's shape depends on data, so use a mask or TopK, or end the model before it";
  }
  if (node.op_type.substr(0, 6) == "Random" || IsListed(node.op_type, "Bernoulli Multinomial")) {
    return "pass the random numbers as an input";
  }
  return "write it with other operators, or end the model before it";
}

class Survey {
 public:
  Survey(const ModelProto& model, const std::string& file)
      : model_(model), file_(file), functions_(model) {
    for (pending_ = {{&model.graphs[model.main_graph], model.opset}}; !pending_.empty();) {
      const auto [graph, opset] = pending_.back();
      pending_.pop_back();
      for (const NodeProto& node : graph->nodes) Check(node, opset);
    }
  }

  void Report() const {
    if (problems_.empty()) return;
    std::string text =
        "it uses what tpuvp does not support (docs/reference/onnx.md lists what it does):";
    size_t listed = 0;
    for (const auto& [what, problem] : problems_) {
      if (++listed > kMostListedProblems) break;
      const std::string others =
          problem.count > 1 ? fmt::format(" and {} more", problem.count - 1) : "";
      text += fmt::format("\n  {}, in node '{}'{}: {}", what, NameOfNode(*problem.first), others,
                          problem.advice);
    }
    throw InputError(file_, listed > kMostListedProblems ? text + "\n  ..." : text);
  }

 private:
  struct Problem {
    const NodeProto* first;
    std::string_view advice;
    int64_t count = 0;
  };

  void Note(const std::string& what, const NodeProto& node, std::string_view advice) {
    ++problems_.try_emplace(what, Problem{&node, advice}).first->second.count;
  }

  void AddSubgraphs(const std::vector<AttributeProto>& attributes, int64_t opset) {
    for (const AttributeProto& attribute : attributes) {
      if (attribute.graph >= 0) pending_.emplace_back(&model_.graphs[attribute.graph], opset);
    }
  }

  void Check(const NodeProto& node, int64_t opset) {
    AddSubgraphs(node.attributes, opset);
    if (const FunctionProto* function = functions_.CalledBy(node)) {
      if (!called_.insert(function).second) return;
      const int64_t own_opset = function->opset != 0 ? function->opset : model_.opset;
      pending_.emplace_back(&function->body, own_opset);
      return AddSubgraphs(function->defaults, own_opset);
    }
    const Rule* rule = node.domain.empty() ? FindRule(node.op_type) : nullptr;
    if (rule == nullptr) {
      return Note(fmt::format("{}{}{}", node.domain, node.domain.empty() ? "" : ".", node.op_type),
                  node, AdviceFor(node));
    }
    if (opset < 1 || opset > kLatestOpset) {
      throw InputError(file_, fmt::format("it has opset {}; export it with one from 9 to {}", opset,
                                          kLatestOpset));
    }
    constexpr std::string_view kConvert =
        "bring the model to opset 9 or later with onnx.version_converter";
    if (opset < rule->first_opset)
      Note(fmt::format("{} of opset {}", node.op_type, opset), node, kConvert);
    for (const AttributeProto& attribute : node.attributes) {
      if (IsListed(attribute.name, rule->attributes)) continue;
      Note(fmt::format("{} with the attribute {}", node.op_type, attribute.name), node,
           opset < 9 ? kConvert : "leave the attribute out, or write it with other operators");
    }
  }

  const ModelProto& model_;
  const std::string& file_;
  Functions functions_;
  std::vector<std::pair<const GraphProto*, int64_t>> pending_;
  std::set<const FunctionProto*> called_;
  std::map<std::string, Problem> problems_;
};

}  // namespace

Functions::Functions(const ModelProto& model) {
  for (const FunctionProto& function : model.functions) {
    by_name_[{function.domain, function.name, function.overload}] = &function;
  }
}

const FunctionProto* Functions::CalledBy(const NodeProto& node) const {
  const auto found = by_name_.find({node.domain, node.op_type, node.overload});
  return found != by_name_.end() ? found->second : nullptr;
}

void RequireSupported(const ModelProto& model, const std::string& file) {
  Survey(model, file).Report();
}

}  // namespace tpuvp::compiler::onnx
