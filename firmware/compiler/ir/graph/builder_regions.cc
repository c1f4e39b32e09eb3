// The GraphBuilder's operations that have regions, and the removal of dead nodes.

#include <algorithm>
#include <map>
#include <unordered_set>

#include "firmware/compiler/ir/graph/builder.h"
#include "firmware/compiler/ir/graph/combiners.h"

namespace tpuvp::compiler {
namespace {

using NodeSet = std::unordered_set<const Node*>;

bool IsEmpty(Value value) { return ElementCount(value.shape()) == 0; }

std::vector<TensorType> TypesOf(const Values& values) {
  std::vector<TensorType> types;
  for (const Value value : values) types.push_back(value.type());
  return types;
}

Values ResultsOf(const Node& node) {
  Values results;
  for (size_t i = 0; i < node.types.size(); ++i) results.push_back(node.result(i));
  return results;
}

Values Keep(const Values& values, const std::vector<bool>& kept) {
  Values rest;
  for (size_t i = 0; i < values.size(); ++i) {
    if (kept[i]) rest.push_back(values[i]);
  }
  return rest;
}

// Leaves in `live` every node that the region uses, those outside it too.
void Prune(Region& region, NodeSet& live) {
  for (const Value value : region.parameters) live.insert(value.node);
  for (const Value value : region.results) live.insert(value.node);
  for (auto node = region.nodes.rbegin(); node != region.nodes.rend(); ++node) {
    if (live.count(node->get()) == 0) {
      node->reset();
      continue;
    }
    for (const Value operand : (*node)->operands) live.insert(operand.node);
    for (Region& inner : (*node)->regions) Prune(inner, live);
  }
  region.nodes.erase(std::remove(region.nodes.begin(), region.nodes.end(), nullptr),
                     region.nodes.end());
}

// Returns whether the region uses only its own nodes.
bool Prune(Region& region) {
  NodeSet live;
  Prune(region, live);
  return std::none_of(live.begin(), live.end(), [&](const Node* node) {
    return region.nodes.empty() || node->id < region.nodes.front()->id;
  });
}

void Substitute(Region& region, const std::map<Value, Value>& replacements) {
  const auto replace = [&](Values& values) {
    for (Value& value : values) {
      const auto found = replacements.find(value);
      if (found != replacements.end()) value = found->second;
    }
  };
  replace(region.results);
  for (const auto& node : region.nodes) {
    replace(node->operands);
    for (Region& inner : node->regions) Substitute(inner, replacements);
  }
}

void UseStartsUnlessCarried(Region& region, const Values& starts,
                            const std::vector<bool>& carried) {
  std::map<Value, Value> replacements;
  for (size_t i = 0; i < starts.size(); ++i) {
    if (!carried[i]) replacements[region.parameters[i]] = starts[i];
  }
  Substitute(region, replacements);
  region.parameters = Keep(region.parameters, carried);
}

}  // namespace

Region GraphBuilder::BuildRegion(const std::vector<TensorType>& parameters, const RegionBody& body,
                                 bool isolated) {
  scopes_.emplace_back().isolated = isolated;
  Values arguments;
  for (const TensorType& type : parameters) arguments.push_back(AddParameter(type));
  Values results = body(arguments);
  Region region = std::move(scopes_.back().region);
  scopes_.pop_back();
  region.results = std::move(results);
  return region;
}

RegionBody GraphBuilder::Replay(const Region& region) {
  return [&](const Values& parameters) {
    std::map<const Node*, Value> copies;
    for (size_t i = 0; i < parameters.size(); ++i)
      copies[region.parameters[i].node] = parameters[i];
    const auto copies_of = [&](Values values) {
      for (Value& value : values) value = copies.at(value.node);
      return values;
    };
    for (const auto& node : region.nodes) {
      if (node->As<op::Parameter>()) continue;
      copies[node.get()] = Add(node->operation, copies_of(node->operands), node->types[0]);
    }
    return copies_of(region.results);
  };
}

Values GraphBuilder::Map(const RegionBody& function, const Values& operands) {
  std::vector<TensorType> scalars;
  for (const Value operand : operands) scalars.push_back({operand.element(), {}});
  Region region = BuildRegion(scalars, function, /*isolated=*/true);
  Prune(region);

  const Shape& shape = operands[0].shape();
  std::map<Value, Value> copies;
  for (size_t i = 0; i < operands.size(); ++i) copies[region.parameters[i]] = operands[i];
  const auto copies_of = [&](Values values) {
    for (Value& value : values) {
      const auto found = copies.find(value);
      value = found != copies.end() ? found->second : View(value, shape, {});
    }
    return values;
  };
  for (const auto& node : region.nodes) {
    if (node->As<op::Parameter>() || node->As<op::Splat>()) continue;
    const auto* lane = node->As<op::Lane>();
    if (lane == nullptr || !node->types[0].shape.empty()) {
      Fail("its region may hold only elementwise operations on scalars");
    }
    copies[node->result()] =
        Lane(lane->instruction->mnemonic, node->types[0].element, copies_of(node->operands));
  }
  return copies_of(region.results);
}

const VectorOpInfo* GraphBuilder::SoleInstruction(const RegionBody& combine, ElementType element) {
  return SoleInstructionOf(BuildRegion({{element, {}}, {element, {}}}, combine, /*isolated=*/true));
}

Region GraphBuilder::BuildElementwise(const Values& like, const RegionBody& body) {
  std::vector<TensorType> scalars;
  for (const Value value : like) scalars.push_back({value.element(), {}});
  return BuildRegion(
      scalars, [&](const Values& parameters) { return Map(body, parameters); }, /*isolated=*/true);
}

bool GraphBuilder::IsShortRegion(const Values& like, const RegionBody& body) {
  constexpr size_t kMostNodes = 120;
  Region region = BuildElementwise(like, body);
  return Prune(region) && region.nodes.size() <= kMostNodes;
}

Values GraphBuilder::AddWithRegion(Operation operation, Values operands,
                                   std::vector<TensorType> types, const Values& like,
                                   const RegionBody& body) {
  Node node{0, std::move(operation), std::move(operands), std::move(types)};
  node.regions.push_back(BuildElementwise(like, body));
  if (!Prune(node.regions[0])) Fail("its region may use no outer values but constants");
  return ResultsOf(Share(std::move(node)));
}

Values GraphBuilder::Pallas(op::Pallas call, Values operands, std::vector<TensorType> types) {
  return ResultsOf(Append({0, std::move(call), std::move(operands), std::move(types)}));
}

Values GraphBuilder::AddCombining(Operation operation, Values operands,
                                  std::vector<TensorType> types, const RegionBody& combine) {
  Values like;
  for (size_t i = 0; i < 2 * types.size(); ++i) like.push_back(operands[i % types.size()]);
  return AddWithRegion(std::move(operation), std::move(operands), std::move(types), like, combine);
}

Values GraphBuilder::While(const Values& starts, const RegionBody& condition,
                           const RegionBody& body, op::While kind) {
  Node node{0, kind};
  node.regions.push_back(BuildRegion(TypesOf(starts), condition, /*isolated=*/false));
  node.regions.push_back(BuildRegion(TypesOf(starts), body, /*isolated=*/false));
  Region& step = node.regions[1];
  std::vector<bool> carried;
  for (size_t i = 0; i < starts.size(); ++i) {
    carried.push_back(!IsEmpty(starts[i]) && step.results[i] != step.parameters[i] &&
                      step.results[i] != starts[i]);
  }
  step.results = Keep(step.results, carried);
  for (Region& region : node.regions) UseStartsUnlessCarried(region, starts, carried);
  node.operands = Keep(starts, carried);
  node.types = TypesOf(node.operands);

  const Node& loop = Append(std::move(node));
  Values results = starts;
  for (size_t i = 0, next = 0; i < starts.size(); ++i) {
    if (carried[i]) results[i] = loop.result(next++);
  }
  return results;
}

Values GraphBuilder::Case(Value index, const std::vector<RegionBody>& branches) {
  if (const auto known = SplatBits(index)) {
    return branches[std::min<size_t>(*known, branches.size() - 1)]({});
  }
  Node node{0, op::Case{}, {index}};
  for (const RegionBody& branch : branches) {
    node.regions.push_back(BuildRegion({}, branch, /*isolated=*/false));
  }
  Values results = node.regions[0].results;
  std::vector<bool> filled;
  for (const Value result : results) filled.push_back(!IsEmpty(result));
  for (Region& region : node.regions) region.results = Keep(region.results, filled);
  node.types = TypesOf(node.regions[0].results);

  const Node& choice = Append(std::move(node));
  for (size_t i = 0, next = 0; i < results.size(); ++i) {
    results[i] = filled[i] ? choice.result(next++) : Undefined(results[i].type());
  }
  return results;
}

Graph GraphBuilder::Finish(Values results) {
  for (Value& result : results) {
    if (IsEmpty(result)) result = Undefined(result.type());
  }
  graph_.body = std::move(scopes_.back().region);
  graph_.body.results = std::move(results);
  Prune(graph_.body);
  if (graph_.origins.empty()) graph_.origins.emplace_back();
  return std::move(graph_);
}

void GraphBuilder::Adopt(Region& region, const Rewriter& rewrite,
                         std::unordered_map<const Node*, Value>& replacements) {
  const auto replace = [&](Values& values) {
    for (Value& value : values) {
      if (const auto found = replacements.find(value.node); found != replacements.end())
        value = found->second;
    }
  };
  scopes_.emplace_back();
  for (std::unique_ptr<Node>& owned : region.nodes) {
    Node& node = *owned;
    replace(node.operands);
    for (Region& inner : node.regions) Adopt(inner, rewrite, replacements);
    node.id = next_id_++;
    origin_ = node.origin;
    scopes_.back().region.nodes.push_back(std::move(owned));
    if (const std::optional<Value> value = rewrite(node, *this)) replacements[&node] = *value;
  }
  replace(region.results);
  region.nodes = std::move(scopes_.back().region.nodes);
  scopes_.pop_back();
}

Graph GraphBuilder::Rewrite(Graph graph, const Rewriter& rewrite) {
  GraphBuilder builder(graph.file, {});
  builder.graph_ = std::move(graph);
  std::unordered_map<const Node*, Value> replacements;
  builder.Adopt(builder.graph_.body, rewrite, replacements);
  Prune(builder.graph_.body);
  return std::move(builder.graph_);
}

}  // namespace tpuvp::compiler
