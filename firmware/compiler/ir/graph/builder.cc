#include "firmware/compiler/ir/graph/builder.h"

#include <fmt/core.h>

#include <algorithm>

#include "firmware/compiler/ir/graph/folding.h"
#include "firmware/compiler/ir/graph/graph_text.h"
#include "support/input_error.h"

namespace tpuvp::compiler {
namespace {

// Equal for nodes that compute the same. Operands are numbered from `first_id`.
std::string KeyOf(const Node& node, int first_id) {
  std::string key = OperationText(node.operation);
  for (const TensorType& type : node.types) key += TypeText(type);
  for (const Value operand : node.operands) {
    key += fmt::format(" {}#{}", operand.node->id - first_id, operand.index);
  }
  for (const Region& region : node.regions) {
    const int first_inner_id = region.nodes.front()->id;
    for (const auto& inner : region.nodes) key += ';' + KeyOf(*inner, first_inner_id);
    for (const Value result : region.results) {
      key += fmt::format(" {}", result.node->id - first_inner_id);
    }
  }
  return key;
}

bool HaveSameBytes(const Node& a, const Node& b) {
  return !a.As<op::Constant>() || a.As<op::Constant>()->bytes == b.As<op::Constant>()->bytes;
}

}  // namespace

bool IsCountable(const Shape& shape) {
  int64_t room = kMaxElements;
  for (const int64_t size : shape) room /= std::max<int64_t>(size, 1);
  return room > 0;
}

std::optional<uint32_t> SplatBits(Value value) {
  const auto* splat = value.node->As<op::Splat>();
  return splat != nullptr ? std::optional(splat->lane_bits) : std::nullopt;
}

GraphBuilder::GraphBuilder(std::string file, const Limits& limits) : limits_(limits), scopes_(1) {
  graph_.file = std::move(file);
}

void GraphBuilder::AddNotice(const std::string& notice) {
  std::vector<std::string>& notices = graph_.manifest.notices;
  if (std::find(notices.begin(), notices.end(), notice) == notices.end()) notices.push_back(notice);
}

void GraphBuilder::StartOrigin(Origin origin) {
  origin_ = graph_.origins.size();
  graph_.origins.push_back(std::move(origin));
}

void GraphBuilder::Fail(const std::string& cause) const {
  if (graph_.origins.empty()) throw InputError(graph_.file, cause);
  const Origin& origin = graph_.origins[origin_];
  if (origin.line == 0) {
    throw InputError(graph_.file, fmt::format("{} '{}': {}", origin.kind, origin.name, cause));
  }
  throw InputError(graph_.file, origin.line, origin.kind + ": " + cause);
}

const Node& GraphBuilder::Append(Node node) {
  if (next_id_ == kMaxGraphNodes) {
    Fail(fmt::format("the model needs over {} nodes; repeat layers with a loop", kMaxGraphNodes));
  }
  for (const TensorType& type : node.types) {
    if (!IsCountable(type.shape)) Fail(TypeText(type) + " has too many elements");
  }
  node.id = next_id_++;
  node.origin = origin_;
  return *scopes_.back().region.nodes.emplace_back(std::make_unique<Node>(std::move(node)));
}

const Node& GraphBuilder::Share(Node node) {
  std::string key = KeyOf(node, 0);
  for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
    const auto found = scope->shared.find(key);
    if (found != scope->shared.end() && HaveSameBytes(*found->second, node)) return *found->second;
    if (scope->isolated) break;
  }
  return *(scopes_.back().shared[std::move(key)] = &Append(std::move(node)));
}

Value GraphBuilder::Add(Operation operation, Values operands, const TensorType& type) {
  if (ElementCount(type.shape) == 0) return Undefined(type);
  return Share({0, std::move(operation), std::move(operands), {type}}).result();
}

Value GraphBuilder::AddParameter(const TensorType& type) {
  return scopes_.back().region.parameters.emplace_back(
      Append({0, op::Parameter{}, {}, {type}}).result());
}

Value GraphBuilder::Parameter(const TensorType& type, bool donated) {
  graph_.donated.push_back(donated);
  const Value parameter = AddParameter(type);
  return ElementCount(type.shape) == 0 ? Undefined(type) : parameter;
}

Value GraphBuilder::Constant(const TensorType& type, std::string bytes) {
  const std::string_view all = bytes;
  const size_t size = BytesOf(type.element);
  if (!all.empty() && all.substr(size) == all.substr(0, all.size() - size)) {
    return Splat(type, LaneBitsAt(type.element, all, 0));
  }
  return Add(op::Constant{std::move(bytes)}, {}, type);
}

Value GraphBuilder::Splat(const TensorType& type, uint32_t lane_bits) {
  return Add(op::Splat{lane_bits}, {}, type);
}

Value GraphBuilder::Undefined(const TensorType& type) {
  return Append({0, op::Undefined{}, {}, {type}}).result();
}

Value GraphBuilder::Iota(const Shape& shape, int dimension) {
  const TensorType type{ElementType::kI32, shape};
  return shape[dimension] == 1 ? Splat(type, 0) : Add(op::Iota{dimension}, {}, type);
}

Value GraphBuilder::PartitionId() {
  const TensorType type{ElementType::kU32, {}};
  return limits_.chips == 1 ? Splat(type, 0) : Add(op::PartitionId{}, {}, type);
}

Value GraphBuilder::Lane(std::string_view mnemonic, ElementType element, const Values& operands) {
  const VectorOpInfo* instruction = FindVectorOp(mnemonic);
  if (instruction == nullptr) throw std::logic_error("no such vector instruction");
  const TensorType type{element, operands[0].shape()};
  if (ElementCount(type.shape) == 0) return Undefined(type);
  const std::optional<Value> simpler = SimplifyLane(*instruction, type, operands);
  return simpler ? *simpler : Add(op::Lane{instruction}, operands, type);
}

std::optional<Value> GraphBuilder::SimplifyLane(const VectorOpInfo& instruction,
                                                const TensorType& type, const Values& operands) {
  std::vector<std::optional<uint32_t>> known;
  for (const Value operand : operands) known.push_back(SplatBits(operand));
  if (const auto bits = FoldLane(instruction, known)) return Splat(type, *bits);
  if (const auto passed = PassedOperand(instruction, known)) {
    return Lane("v.move", type.element, {operands[*passed]});
  }
  if (instruction.code != VectorCode("v.move")) return std::nullopt;
  const Value moved = operands[0];
  if (moved.element() == type.element) return moved;
  const auto* inner = moved.node->As<op::Lane>();
  if (inner == nullptr || inner->instruction != &instruction) return std::nullopt;
  return Lane("v.move", type.element, moved.node->operands);
}

Value GraphBuilder::Copy(Value value) {
  return Barrier(Add(op::Lane{FindVectorOp("v.move")}, {value}, value.type()));
}

Value GraphBuilder::Barrier(Value value) {
  const Node& node = *value.node;
  if (node.As<op::Splat>() || node.As<op::Barrier>()) return value;
  return Add(op::Barrier{}, {value}, value.type());
}

}  // namespace tpuvp::compiler
