#include <fmt/format.h>

#include "firmware/compiler/ir/fusion/steps.h"
#include "firmware/compiler/ir/graph/graph_text.h"

namespace tpuvp::compiler {
namespace {

std::string Text(const Affine& affine) {
  std::vector<std::string> parts;
  for (const auto& [axis, step] : affine.steps) parts.push_back(fmt::format("{} a{}", step, axis));
  for (const auto& [value, factor] : affine.dynamic) {
    parts.push_back(fmt::format("{} {}", factor, ValueText(value)));
  }
  if (affine.constant != 0 || parts.empty()) parts.push_back(std::to_string(affine.constant));
  return fmt::format("{}", fmt::join(parts, " + "));
}

std::string Text(const Access& access) {
  std::string text = fmt::format("{}[{}", ValueText(access.tensor), Text(access.element));
  for (const Border& border : access.borders)
    text += fmt::format(" if 0 <= {} < {}", Text(border.position), border.size);
  return text + (access.borders.empty() ? "]" : fmt::format(" else {:#x}]", access.fill_bits));
}

std::string Text(const Term& term, const Fusion& fusion) {
  switch (term.kind) {
    case Term::Kind::kConstant:
      return fmt::format("{:#x}", term.number);
    case Term::Kind::kInput:
      return Text(fusion.inputs[term.number]);
    case Term::Kind::kLookup:
      return fmt::format("{} at t{}", Text(fusion.inputs[term.number]), term.operands[0]);
    case Term::Kind::kInteger:
      return Text(fusion.integers[term.number]);
    case Term::Kind::kProduct:
      return fmt::format("sum of {} * {}", Text(fusion.product->lhs), Text(fusion.product->rhs));
    case Term::Kind::kApply:
      return fmt::format("{} t{}", term.instruction->mnemonic, fmt::join(term.operands, ", t"));
    case Term::Kind::kAccumulator: {
      const Sweep& sweep = fusion.sweeps[term.number];
      return fmt::format("accumulator from t{} by t{}", fmt::join(sweep.starts, ", t"),
                         fmt::join(sweep.updates, ", t"));
    }
    case Term::Kind::kReduced:
      return fmt::format("last of t{}", term.operands[0]);
  }
  return {};
}

void Write(const Fusion& fusion, const std::string& indent, std::string& text) {
  constexpr const char* kRoles[] = {"parallel", "reduced", "indexed",   "batch",
                                    "row",      "column",  "contracted"};
  for (size_t i = 0; i < fusion.axes.size(); ++i) {
    text += fmt::format("{}a{}: {} {}\n", indent, i, fusion.axes[i].extent,
                        kRoles[static_cast<int>(fusion.axes[i].role)]);
  }
  for (const int operand : {0, 1}) {
    if (!fusion.product || !fusion.product->producers[operand]) continue;
    const Fusion producer = ProducerFusion(fusion, operand);
    text += fmt::format("{}{} is first made into t{} of\n", indent, Text(producer.inputs[0]),
                        producer.outputs[0].term);
    for (size_t i = 0; i < producer.terms.size(); ++i)
      text += fmt::format("{}  t{} = {}\n", indent, i, Text(producer.terms[i], producer));
  }
  for (size_t i = 0; i < fusion.terms.size(); ++i) {
    text += fmt::format("{}t{} = {}\n", indent, i, Text(fusion.terms[i], fusion));
  }
  for (const Output& output : fusion.outputs) {
    text += fmt::format("{}{} = t{}\n", indent, Text(output.access), output.term);
  }
}

void Write(const Sequence& sequence, const Graph& graph, const std::string& indent,
           std::string& text) {
  for (const Step& step : sequence.steps) {
    if (step.node().As<op::Parameter>() && step.kind == Step::Kind::kNode) continue;
    constexpr const char* kKinds[] = {"node", "fusion", "scalar", "scalar loaded"};
    const Origin& origin =
        graph.origins[step.kind == Step::Kind::kFusion ? step.fusion.origin : step.node().origin];
    text += fmt::format("{}{} {}: {} of line {}\n", indent, kKinds[static_cast<int>(step.kind)],
                        ValueText(step.value), origin.kind, origin.line);
    Write(step.fusion, indent + "  ", text);
    for (const Sequence& region : step.regions) {
      text += indent + "  region\n";
      Write(region, graph, indent + "    ", text);
    }
  }
}

}  // namespace

std::string ToString(const Sequence& sequence, const Graph& graph) {
  std::string text;
  Write(sequence, graph, "", text);
  return text;
}

}  // namespace tpuvp::compiler
