#include "firmware/compiler/ir/graph/graph_text.h"

#include <fmt/core.h>

#include <functional>

namespace tpuvp::compiler {
namespace {

template <typename Item, typename Print>
std::string Joined(const std::vector<Item>& items, Print print) {
  std::string text;
  for (const Item& item : items) text += (text.empty() ? "" : ", ") + print(item);
  return text;
}

// "3 + 2 d0 + $1", where d0 is a dimension of the position and $1 an operand.
std::string CoordinateText(const Coordinate& coordinate) {
  std::string text;
  const auto add = [&text](const std::string& part) { text += (text.empty() ? "" : " + ") + part; };
  if (coordinate.offset != 0) add(std::to_string(coordinate.offset));
  for (const auto& [dimension, step] : coordinate.terms) {
    add(step == 1 ? fmt::format("d{}", dimension) : fmt::format("{} d{}", step, dimension));
  }
  if (coordinate.dynamic_operand >= 0) add(fmt::format("${}", coordinate.dynamic_operand));
  return text.empty() ? "0" : text;
}

struct OperationPrinter {
  std::string operator()(const op::Parameter&) const { return "parameter"; }
  std::string operator()(const op::Constant& constant) const {
    if (constant.weights) return "weights " + constant.weights->name;
    return fmt::format("constant hash={:x}", std::hash<std::string>()(constant.bytes));
  }
  std::string operator()(const op::Splat& splat) const {
    return fmt::format("splat {:#x}", splat.lane_bits);
  }
  std::string operator()(const op::Undefined&) const { return "undefined"; }
  std::string operator()(const op::Iota& iota) const {
    return fmt::format("iota {}", iota.dimension);
  }
  std::string operator()(const op::PartitionId&) const { return "partition_id"; }
  std::string operator()(const op::Lane& lane) const {
    return std::string(lane.instruction->mnemonic);
  }
  std::string operator()(const op::View& view) const {
    return "view [" + Joined(view.coordinates, CoordinateText) + "]";
  }
  std::string operator()(const op::Reshape&) const { return "reshape"; }
  std::string operator()(const op::Update& update) const {
    return "update [" + Joined(update.coordinates, CoordinateText) + "]";
  }
  std::string operator()(const op::Pad& pad) const {
    return fmt::format("pad {} with {:#x}", ListText(pad.low), pad.lane_bits);
  }
  std::string operator()(const op::Barrier&) const { return "barrier"; }
  std::string operator()(const op::Reduce& reduce) const {
    return "reduce " + ListText(reduce.dimensions);
  }
  std::string operator()(const op::Scan& scan) const {
    return fmt::format("scan {}", scan.dimension);
  }
  std::string operator()(const op::Dot& dot) const {
    return fmt::format("dot batch={}x{} contracting={}x{} passes={}{}", ListText(dot.lhs_batch),
                       ListText(dot.rhs_batch), ListText(dot.lhs_contracting),
                       ListText(dot.rhs_contracting), dot.f32_passes,
                       dot.is_convolution ? " convolution" : "");
  }
  std::string operator()(const op::Gather&) const { return "gather"; }
  std::string operator()(const op::Lookup&) const { return "lookup"; }
  std::string operator()(const op::Scatter& scatter) const {
    constexpr const char* kMethods[] = {"whole", "replace", "in_groups"};
    return fmt::format("scatter {} group={}", kMethods[static_cast<int>(scatter.method)],
                       scatter.group);
  }
  std::string operator()(const op::Sort& sort) const {
    constexpr const char* kKinds[] = {"numbering", "sorting", "merging"};
    return fmt::format("sort {}", kKinds[static_cast<int>(sort.kind)]);
  }
  std::string operator()(const op::While& loop) const {
    return loop.turns == op::While::Turns::kIndependent ? "while, independent turns" : "while";
  }
  std::string operator()(const op::Pallas& pallas) const {
    return "pallas aliases=" + ListText(pallas.aliases);
  }
  std::string operator()(const op::Case&) const { return "case"; }
  std::string operator()(const op::Collective& collective) const {
    constexpr const char* kNames[] = {"all_reduce", "all_gather", "reduce_scatter",
                                      "all_to_all", "permute",    "broadcast"};
    const auto group_text = [](const std::vector<int>& group) { return ListText(group); };
    return fmt::format("{} [{}]", kNames[static_cast<int>(collective.kind)],
                       Joined(collective.groups, group_text));
  }
};

void AppendRegion(const Region& region, const std::string& indent, std::string& text) {
  for (const auto& node : region.nodes) {
    text += fmt::format("{}%{} = {}", indent, node->id, OperationText(node->operation));
    if (!node->operands.empty()) text += " (" + Joined(node->operands, ValueText) + ")";
    text += " : " + Joined(node->types, TypeText) + "\n";
    for (const Region& inner : node->regions) AppendRegion(inner, indent + "  ", text);
  }
  text += indent + "return " + Joined(region.results, ValueText) + "\n";
}

}  // namespace

std::string ListText(const std::vector<int64_t>& numbers) {
  return "[" + Joined(numbers, [](int64_t number) { return std::to_string(number); }) + "]";
}

std::string ListText(const std::vector<int>& numbers) {
  return ListText(std::vector<int64_t>(numbers.begin(), numbers.end()));
}

std::string ValueText(Value value) {
  return value.node->types.size() == 1 ? fmt::format("%{}", value.node->id)
                                       : fmt::format("%{}#{}", value.node->id, value.index);
}

std::string TypeText(const TensorType& type) {
  return std::string(NameOf(type.element)) + ListText(type.shape);
}

std::string OperationText(const Operation& operation) {
  return std::visit(OperationPrinter(), operation);
}

std::string GraphText(const Graph& graph) {
  std::string text;
  AppendRegion(graph.body, "", text);
  return text;
}

}  // namespace tpuvp::compiler
