#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "firmware/compiler/ir/graph/builder.h"
#include "firmware/compiler/ir/graph/dimensions.h"

namespace tpuvp::compiler::groups {

// For each axis of a tile loop, the dimension of some value that runs along it, or kUnused.
using Cut = std::vector<int>;
Cut OperandCut(const Node& node, int operand, const Cut& cut);

// A tile's part of one axis.
struct Window {
  Value start;
  int64_t size = 0;
};

// Computes a tile of a value, from tiles of what it is made of.
class Slicer {
 public:
  using Request = std::pair<Value, Cut>;
  // Whether a node is computed anew for each tile. Of any other, the tile is a view.
  using Recomputes = std::function<bool(const Node&)>;

  Slicer(GraphBuilder& builder, Recomputes recomputes, std::vector<Window> windows)
      : builder_(builder), recomputes_(std::move(recomputes)), windows_(std::move(windows)) {}

  // For an inner loop. Its axis must be unused by all that has been sliced so far.
  Slicer With(int axis, Window window) const;

  Shape TileShape(Value value, const Cut& cut) const;
  Positions TilePositions(Value value, const Cut& cut) const;
  Value TileOf(Value value, const Cut& cut);
  // From now on, this stands for the tile.
  void Replace(const Request& request, Value tile) { tiles_[KeyOf(request)] = tile; }

 private:
  // By address, since a rewrite numbers the nodes anew.
  using Key = std::tuple<const Node*, int, Cut>;
  static Key KeyOf(const Request& request) {
    return {request.first.node, request.first.index, request.second};
  }
  Values Recompute(const Node& node, const Cut& cut);

  GraphBuilder& builder_;
  Recomputes recomputes_;
  std::vector<Window> windows_;
  std::map<Key, Value> tiles_;
};

// A tensor that a tile loop reads, and how many of its nodes do.
struct TileSource {
  Slicer::Request request;
  int readers = 0;
};

// What slicing these would read.
std::vector<TileSource> SourcesOf(const std::vector<Slicer::Request>& requests,
                                  const Slicer::Recomputes& recomputes);

}  // namespace tpuvp::compiler::groups
