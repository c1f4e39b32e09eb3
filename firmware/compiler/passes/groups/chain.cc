#include "firmware/compiler/passes/groups/chain.h"

#include <algorithm>
#include <map>
#include <set>

namespace tpuvp::compiler::groups {
namespace {

constexpr size_t kMaxChainNodes = 200;
// Past this depth, a value that reads no tensor is taken for one that does.
constexpr int kMaxGeneratedDepth = 12;

struct LatestFirst {
  bool operator()(const Node* a, const Node* b) const { return a->id > b->id; }
};

bool IsWide(const Node& node, const Node& narrowing) {
  return ElementCount(node.types[0].shape) > ElementCount(narrowing.types[0].shape);
}

bool Rearranges(const Node& node) { return node.As<op::View>() || node.As<op::Reshape>(); }

// From positions and constants alone, as a causal mask is.
bool IsGenerated(const Node& node, int depth = 0) {
  if (node.As<op::Splat>() || node.As<op::Iota>() || node.types[0].shape.empty()) return true;
  if (depth == kMaxGeneratedDepth || !(Rearranges(node) || node.As<op::Lane>())) return false;
  return std::all_of(node.operands.begin(), node.operands.end(),
                     [&](Value operand) { return IsGenerated(*operand.node, depth + 1); });
}

enum class Reach { kNearestMatmuls, kAllWideMatmuls };

// What only that operand of the matmul needs, latest first.
std::vector<const Node*> PrivateAncestors(const Node& matmul, int operand, Reach reach,
                                          const NodeUsers& users) {
  std::vector<const Node*> ancestors;
  std::set<const Node*> inside = {&matmul};
  std::set<const Node*, LatestFirst> pending = {matmul.operands[operand].node};
  while (!pending.empty() && ancestors.size() < kMaxChainNodes) {
    const Node& node = *pending.extract(pending.begin()).value();
    const bool passes = Rearranges(node) || node.As<op::Lane>() || node.As<op::Reduce>();
    const std::unordered_set<const Node*>& readers = users.Of(node);
    if (!(passes || (node.As<op::Dot>() && IsWide(node, matmul))) ||
        !users.InOneRegion(node, matmul) ||
        !std::all_of(readers.begin(), readers.end(),
                     [&](const Node* reader) { return inside.count(reader) != 0; })) {
      continue;
    }
    inside.insert(ancestors.emplace_back(&node));
    if (!passes && reach == Reach::kNearestMatmuls) continue;
    for (const Value earlier : node.operands) pending.insert(earlier.node);
  }
  return ancestors;
}

Chain ChainThrough(const Node& matmul, int side, Reach reach, const NodeUsers& users) {
  Chain chain{&matmul};
  const std::vector<const Node*> ancestors = PrivateAncestors(matmul, side, reach, users);
  for (auto node = ancestors.rbegin(); node != ancestors.rend(); ++node) {
    const std::vector<Value>& operands = (*node)->operands;
    if ((*node)->As<op::Dot>()) {
      chain.widening.push_back(*node);
    } else if (std::none_of(operands.begin(), operands.end(), [&](Value operand) {
                 return chain.between.count(operand.node) != 0;
               })) {
      continue;
    }
    chain.between.insert(*node);
  }
  return chain;
}

}  // namespace

bool Chain::Reduces() const {
  return std::any_of(between.begin(), between.end(),
                     [](const Node* node) { return node->As<op::Reduce>(); });
}

bool Chain::CanSlice(const Node& node, int dimension) const {
  std::map<const Node*, int, LatestFirst> pending = {{&node, dimension}};
  while (!pending.empty()) {
    const auto [next, along] = *pending.begin();
    pending.erase(pending.begin());
    for (size_t i = 0; i < next->operands.size(); ++i) {
      const Node* operand = next->operands[i].node;
      const int inner = OperandDimension(*next, i, along);
      if (inner == kEntangled) return false;
      if (between.count(operand) == 0) continue;
      if (inner == kUnused || pending.emplace(operand, inner).first->second != inner) return false;
    }
  }
  return true;
}

bool Chain::Recomputes(const Node& node) const {
  if (&node == narrowing || between.count(&node) != 0 || node.As<op::Splat>() ||
      node.As<op::Iota>())
    return true;
  if (!Rearranges(node) && !node.As<op::Lane>()) return false;
  const int64_t widest = ElementCount(widening[0]->types[0].shape);
  return Rearranges(node) || ElementCount(node.types[0].shape) >= widest || IsGenerated(node);
}

std::vector<Chain> ChainsEndingAt(const Node& matmul, const NodeUsers& users) {
  std::vector<Chain> chains;
  for (const int side : {0, 1}) {
    Chain nearest = ChainThrough(matmul, side, Reach::kNearestMatmuls, users);
    if (nearest.widening.empty()) continue;
    Chain longest = ChainThrough(matmul, side, Reach::kAllWideMatmuls, users);
    // Attention keeps to its own two matmuls, so that its keys can be tiled.
    if (longest.widening.size() > nearest.widening.size() && !longest.Reduces())
      chains.push_back(std::move(longest));
    chains.push_back(std::move(nearest));
  }
  return chains;
}

}  // namespace tpuvp::compiler::groups
