#include "platform/analysis/checks/vector_clock.h"

#include <algorithm>
#include <array>
#include <utility>

namespace tpuvp {
namespace {

constexpr int kFanBits = 5;
constexpr int kFan = 1 << kFanBits;

// A node of height 0 is a Leaf, and any other a Branch.
using Node = std::shared_ptr<const void>;
using Leaf = std::array<uint64_t, kFan>;
using Branch = std::array<Node, kFan>;

template <typename Kind>
const Kind& As(const Node& node) {
  static const Kind kEmpty{};
  return node ? *static_cast<const Kind*>(node.get()) : kEmpty;
}

int SlotOf(uint32_t thread, int height) { return thread >> (height * kFanBits) & (kFan - 1); }

Node Raised(const Node& node, int height, Epoch epoch) {
  const int slot = SlotOf(epoch.thread, height);
  if (height == 0) {
    auto leaf = std::make_shared<Leaf>(As<Leaf>(node));
    (*leaf)[slot] = epoch.position;
    return leaf;
  }
  auto branch = std::make_shared<Branch>(As<Branch>(node));
  (*branch)[slot] = Raised((*branch)[slot], height - 1, epoch);
  return branch;
}

// Shares a or b if the result equals it.
template <typename Kind, typename Combine>
Node Combined(const Node& a, const Node& b, Combine combine) {
  Kind result;
  std::transform(As<Kind>(a).begin(), As<Kind>(a).end(), As<Kind>(b).begin(), result.begin(),
                 combine);
  if (result == As<Kind>(b)) return b;
  if (result == As<Kind>(a)) return a;
  return std::make_shared<Kind>(std::move(result));
}

Node Joined(const Node& a, const Node& b, int height) {
  if (a == b || !b) return a;
  if (!a) return b;
  if (height == 0) return Combined<Leaf>(a, b, [](auto x, auto y) { return std::max(x, y); });
  return Combined<Branch>(
      a, b, [height](const Node& x, const Node& y) { return Joined(x, y, height - 1); });
}

using WeightedNodes = std::vector<std::pair<const Node*, uint64_t>>;

// The least informed choice takes the lowest positions first.
uint64_t QuorumPosition(const WeightedNodes& leaves, int slot, uint64_t needed) {
  // The clocks of one semaphore's signals differ in few threads.
  const uint64_t first = As<Leaf>(*leaves.front().first)[slot];
  const auto agrees = [&](const auto& leaf) { return As<Leaf>(*leaf.first)[slot] == first; };
  if (std::all_of(leaves.begin(), leaves.end(), agrees)) return first;
  std::vector<std::pair<uint64_t, uint64_t>> positions;
  for (const auto& [leaf, weight] : leaves) positions.emplace_back(As<Leaf>(*leaf)[slot], weight);
  std::sort(positions.begin(), positions.end());
  for (const auto& [position, weight] : positions) {
    if (weight >= needed) return position;
    needed -= weight;
  }
  return positions.back().first;
}

Node Quorum(const WeightedNodes& nodes, int height, uint64_t needed) {
  const Node& first = *nodes.front().first;
  if (std::all_of(nodes.begin(), nodes.end(), [&](auto node) { return *node.first == first; })) {
    return first;
  }
  if (height == 0) {
    auto leaf = std::make_shared<Leaf>();
    for (int slot = 0; slot < kFan; ++slot) (*leaf)[slot] = QuorumPosition(nodes, slot, needed);
    return leaf;
  }
  auto branch = std::make_shared<Branch>();
  WeightedNodes children = nodes;
  for (int slot = 0; slot < kFan; ++slot) {
    for (size_t i = 0; i < nodes.size(); ++i)
      children[i].first = &As<Branch>(*nodes[i].first)[slot];
    (*branch)[slot] = Quorum(children, height - 1, needed);
  }
  return branch;
}

}  // namespace

VectorClock::VectorClock(uint32_t threads) {
  while ((threads - 1) >> ((height_ + 1) * kFanBits) != 0) ++height_;
}

uint64_t VectorClock::PositionOf(uint32_t thread) const {
  const void* node = root_.get();
  for (int height = height_; height > 0 && node != nullptr; --height) {
    node = (*static_cast<const Branch*>(node))[SlotOf(thread, height)].get();
  }
  return node ? (*static_cast<const Leaf*>(node))[SlotOf(thread, 0)] : 0;
}

void VectorClock::Raise(Epoch epoch) {
  if (!Covers(epoch)) root_ = Raised(root_, height_, epoch);
}

void VectorClock::Join(const VectorClock& other) { root_ = Joined(root_, other.root_, height_); }

void VectorClock::JoinQuorum(const std::vector<Weighted>& clocks, uint64_t needed) {
  if (needed == 0 || clocks.empty()) return;
  WeightedNodes roots;
  for (const Weighted& each : clocks) roots.emplace_back(&each.clock->root_, each.weight);
  root_ = Joined(root_, Quorum(roots, height_, needed), height_);
}

}  // namespace tpuvp
