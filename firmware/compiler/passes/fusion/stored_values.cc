#include "firmware/compiler/passes/fusion/stored_values.h"

#include <algorithm>

namespace tpuvp::compiler {
namespace {

// Up to this many instructions are cheaper to repeat than to store and load, if they read nothing,
// or read one tensor and would have to be stored off chip.
constexpr int kCheapInstructions = 16;
constexpr int kTranscendentalWeight = 8;
constexpr size_t kMaxTransposedNodes = 100;
constexpr size_t kMaxProducerNodes = 48;
constexpr size_t kMaxProducerInputs = 6;
constexpr int kHeaviest = 1000;

bool HasBlocks(const Node& node) { return node.As<op::While>() || node.As<op::Case>(); }

bool IsMove(const Node& node) {
  const auto* lane = node.As<op::Lane>();
  return lane && lane->instruction->code == VectorCode("v.move");
}

// It gives each element of its one operand a new place or type.
bool Rearranges(const Node& node) {
  return node.operands.size() == 1 &&
         (node.As<op::View>() || node.As<op::Reshape>() || node.As<op::Lane>()) &&
         ElementCount(node.types[0].shape) == ElementCount(node.operands[0].shape()) &&
         BytesOf(node.types[0].element) <= BytesOf(node.operands[0].element());
}

bool CanFuseIntoUsers(const Node& node) {
  return IsAlias(node) || node.As<op::View>() || node.As<op::Lane>() || node.As<op::Splat>() ||
         node.As<op::Iota>() || node.As<op::Reduce>() || node.As<op::Dot>() ||
         node.As<op::Lookup>() || node.As<op::Pad>();
}

}  // namespace

StoredValues::StoredValues(const Region& body, const ScalarValues& scalars,
                           const FusionPolicy& policy)
    : scalars_(scalars), policy_(policy) {
  List(body);
  MarkBeforeProducts(body, false);
  for (const Value result : body.results) required_.insert(Underlying(result));
  for (const Node* node : nodes_) Require(*node);
  for (const Node* node : nodes_) {
    if (node->As<op::Reduce>() && after_products_.count(node) != 0) TransposeAround(*node);
    if (CutsThroughTiles(*node)) Store(node->result());
  }
  for (const Node* node : nodes_) {
    if (node->As<op::Dot>() || node->As<op::Pad>()) {
      for (const Value operand : node->operands) {
        if (node->As<op::Dot>() && IsMadeOnItsWay(operand)) continue;
        if (!BehindViews(operand).node->As<op::Pad>()) RequireBehindViews(operand);
      }
    }
  }
}

void StoredValues::List(const Region& region) {
  for (const auto& node : region.nodes) {
    nodes_.push_back(node.get());
    region_of_[node.get()] = &region;
    for (const Value operand : node->operands) {
      users_[operand.node].insert(node.get());
      if (operand.node->As<op::Dot>() || after_products_.count(operand.node) != 0)
        after_products_.insert(node.get());
    }
    if (HasBlocks(*node)) {
      for (const Region& inner : node->regions) List(inner);
    }
  }
}

// What one turn of a loop hands on comes before the products of the next.
void StoredValues::MarkBeforeProducts(const Region& region, bool all) {
  for (auto node = region.nodes.rbegin(); node != region.nodes.rend(); ++node) {
    if (all) before_products_.insert(node->get());
    if (HasBlocks(**node)) {
      for (const Region& inner : (*node)->regions) MarkBeforeProducts(inner, true);
    }
    if (!(*node)->As<op::Dot>() && before_products_.count(node->get()) == 0) continue;
    for (const Value operand : (*node)->operands) before_products_.insert(operand.node);
  }
}

bool StoredValues::CutsThroughTiles(const Node& node) const {
  const auto* view = node.As<op::View>();
  if (!policy_.has_tiled_layouts || view == nullptr || view->coordinates.size() < 3 ||
      node.types[0].bytes() <= policy_.small_bytes)
    return false;
  const Node* source = node.operands[0].node;
  const Shape& shape = source->types[0].shape;
  while (source->As<op::Lane>()) source = source->operands[0].node;
  return source->As<op::Dot>() && shape.end()[-2] > 1 && view->coordinates.end()[-2].terms.empty();
}

void StoredValues::Require(const Node& node) {
  const auto whole = [this](Value value) { required_.insert(Underlying(value)); };
  for (size_t i = 0; i < node.types.size(); ++i) {
    const Value result = node.result(i);
    if (scalars_.IsLoaded(result)) RequireBehindViews(result);
    if (scalars_.IsComputed(result)) continue;
    if (!CanFuseIntoUsers(node)) whole(result);
    if (node.As<op::While>()) {
      whole(node.operands[i]);
      whole(node.regions[1].results[i]);
    } else if (node.As<op::Case>()) {
      for (const Region& branch : node.regions) whole(branch.results[i]);
    } else if (node.As<op::Update>() || node.As<op::Barrier>() || node.As<op::Lookup>()) {
      whole(node.operands[0]);
    } else if (HasIndexingKernel(node) || WorksInHbm(node)) {
      for (const Value operand : node.operands) whole(operand);
    }
  }
}

Value StoredValues::BehindViews(Value value) const {
  while (!IsStored(value) && (IsAlias(*value.node) || value.node->As<op::View>())) {
    value = value.node->operands[0];
  }
  return value;
}

// A matmul may load a tile many times, so this takes cheap work on tensors that are in memory
// anyway and hardly larger than the operand: conversions, unpacking and scales. No element may be
// repeated, as by a window.
bool StoredValues::IsMadeOnItsWay(Value operand) const {
  const Value made = BehindViews(operand);
  if (IsStored(made) || !made.node->As<op::Lane>() || scalars_.InRegister(made) ||
      ElementCount(operand.shape()) > ElementCount(made.shape()))
    return false;
  std::set<Value> seen;
  std::vector<Value> inputs;
  for (std::vector<Value> pending = {made}; !pending.empty();) {
    const Value value = pending.back();
    pending.pop_back();
    const Node& node = *value.node;
    if (scalars_.InRegister(value) || node.As<op::Splat>() || !seen.insert(value).second) continue;
    if (IsStored(value)) {
      inputs.push_back(value);
      continue;
    }
    const auto* lane = node.As<op::Lane>();
    const bool is_cheap =
        lane != nullptr
            ? lane->instruction->slot == VectorSlot::kAlu && !CountsMacs(lane->instruction->code)
            : IsAlias(node) || node.As<op::View>() || node.As<op::Iota>();
    if (!is_cheap || seen.size() > kMaxProducerNodes) return false;
    pending.insert(pending.end(), node.operands.begin(), node.operands.end());
  }
  // Of a larger tensor, such as stacked weights, only a slice is read.
  const double elements = ElementCount(made.shape());
  double bytes = 0;
  for (const Value input : inputs)
    bytes += std::min<double>(elements, ElementCount(input.shape())) * BytesOf(input.element());
  return inputs.size() <= kMaxProducerInputs && bytes >= elements / 2 &&
         bytes <= 2.25 * made.type().bytes();
}

void StoredValues::RequireBehindViews(Value value) {
  value = BehindViews(value);
  if (!IsStored(value)) Store(value);
}

// Short rows between two products, as in attention, lie down the sublanes instead: the MXUs write
// and read either way at one cost. That needs all the values around them to be free to turn.
void StoredValues::TransposeAround(const Node& reduce) {
  const Shape& shape = reduce.operands[0].shape();
  const int last = shape.size() - 1;
  if (last < 1 || reduce.As<op::Reduce>()->dimensions != std::vector{last} ||
      shape[last] >= policy_.short_row_elements || shape[last - 1] < shape[last] ||
      transposed_.count(reduce.operands[0].node) != 0) {
    return;
  }
  std::set<const Node*> group;
  for (std::vector<const Node*> pending = {reduce.operands[0].node}; !pending.empty();) {
    const Node* node = pending.back();
    pending.pop_back();
    if (node->As<op::Splat>() || !group.insert(node).second) continue;
    if (IsAlias(*node) || IsStored(node->result()) || node->types.size() != 1 ||
        group.size() > kMaxTransposedNodes)
      return;
    for (const Value operand : node->operands) {
      if (node->As<op::Lane>()) pending.push_back(operand.node);
    }
    for (const Node* user : users_[node]) {
      if (IsAlias(*user)) return;
      if (user->As<op::Lane>()) pending.push_back(user);
    }
  }
  transposed_.insert(group.begin(), group.end());
}

void StoredValues::Store(Value value) {
  value = BestToStore(Underlying(value));
  for (size_t i = 0; i < value.node->types.size(); ++i) {
    // One kernel gives all results of a reduction.
    if (value.node->As<op::Reduce>()) required_.insert(value.node->result(i));
  }
  required_.insert(value);
}

// As a scale, a bias or a mask does: it keeps the width, and needs no other product.
bool StoredValues::FinishesProduct(const Node& node) const {
  if (!node.As<op::Lane>()) return false;
  int products = 0;
  for (const Value operand : node.operands) {
    if (weights_.count(operand.node) == 0) return false;
    const Weight weight = WeightOf(operand);
    if (weight.reduces) return false;
    if (!weight.multiplies) continue;
    ++products;
    if (BytesOf(node.types[0].element) != BytesOf(operand.element())) return false;
  }
  return products == 1;
}

Value StoredValues::BestToStore(Value value) {
  if (value.node->As<op::Dot>()) {
    for (const Node* node = value.node; users_[node].size() == 1;) {
      node = *users_[node].begin();
      if (!(Rearranges(*node) || FinishesProduct(*node)) || IsStored(node->result()) ||
          region_of_[node] != region_of_[value.node]) {
        break;
      }
      if (!IsAlias(*node)) value = node->result();
    }
  }
  return value;
}

bool StoredValues::IsSliceOverwrittenBefore(const Node& view, const Node& later) const {
  const Value whole = view.operands[0];
  if (2 * ElementCount(view.types[0].shape) > ElementCount(whole.shape())) return false;
  const std::set<const Node*>& users = users_.at(whole.node);
  return std::any_of(users.begin(), users.end(), [&](const Node* user) {
    return user->As<op::Update>() && user->operands[0] == whole && view.id < user->id &&
           user->id < later.id;
  });
}

StoredValues::Weight StoredValues::WeightOf(Value value) const {
  if (scalars_.InRegister(value)) return {1};
  return IsStored(value) ? Weight{0, 1} : weights_.at(value.node);
}

void StoredValues::Weigh() {
  for (const Node* node : nodes_) {
    Weight weight{node->As<op::Iota>() ? 1 : 0, 0, node->As<op::Reduce>() != nullptr,
                  node->As<op::Dot>() != nullptr};
    if (const auto* lane = node->As<op::Lane>(); lane && !IsMove(*node)) {
      weight.multiplies = CountsMacs(lane->instruction->code);
      const bool transcendental = lane->instruction->slot == VectorSlot::kTranscendental;
      weight.instructions =
          lane->instruction->slot_uses * (transcendental ? kTranscendentalWeight : 1);
    }
    for (const Value operand : node->operands) {
      const Weight inner = WeightOf(operand);
      weight.instructions = std::min(kHeaviest, weight.instructions + inner.instructions);
      const bool broadcast = node->As<op::View>() &&
                             ElementCount(operand.shape()) < ElementCount(node->types[0].shape);
      if (!broadcast) weight.reads = std::min(kHeaviest, weight.reads + inner.reads);
      weight.multiplies |= inner.multiplies;
      weight.reduces |= inner.reduces;
    }
    weights_[node] = weight;
    // It looked costly only while a shared operand of its own still counted as part of it.
    if (node->As<op::Lane>() && !IsMove(*node) && IsCheapToRepeat(*node))
      shared_.erase(node->result());
  }
}

bool StoredValues::IsCheapToRepeat(const Node& node) const {
  if (node.As<op::Reduce>() || node.As<op::Dot>() || node.As<op::Lookup>()) return false;
  if (!node.As<op::Lane>() || IsMove(node)) return true;
  const Weight weight = weights_.at(&node);
  return weight.reads <= (node.types[0].bytes() > policy_.on_chip_bytes ? 1 : 0) &&
         !weight.reduces && !weight.multiplies && weight.instructions <= kCheapInstructions;
}

void StoredValues::FindShared() {
  shared_.clear();
  Weigh();
  // The one fusion that computes a node, named by its root; null if there are several.
  std::unordered_map<const Node*, const Node*> fusion_of;
  for (auto place = nodes_.rbegin(); place != nodes_.rend(); ++place) {
    const Node& node = **place;
    if (node.types.empty() || scalars_.IsComputed(node.result())) continue;
    const auto found = fusion_of.find(&node);
    const Node* fusion = found == fusion_of.end() ? &node : found->second;
    bool stored = fusion == nullptr && !IsCheapToRepeat(node);
    if (stored && node.As<op::Dot>() && !IsStored(node.result())) {
      shared_.insert(BestToStore(node.result()));
      stored = false;
    }
    for (size_t i = 0; i < node.types.size(); ++i) stored |= IsStored(node.result(i));
    if (stored && CanFuseIntoUsers(node)) {
      for (size_t i = 0; i < node.types.size(); ++i) shared_.insert(node.result(i));
    }
    if (stored) fusion = &node;
    for (const Value operand : node.operands) {
      const Node* user = region_of_[operand.node] == region_of_[&node] ? fusion : nullptr;
      const auto [entry, first] = fusion_of.emplace(operand.node, user);
      if (!first && entry->second != user) entry->second = nullptr;
    }
  }
  Weigh();
}

}  // namespace tpuvp::compiler
