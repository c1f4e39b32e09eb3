#pragma once

#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "firmware/compiler/ir/fusion/fusion.h"
#include "firmware/compiler/ir/fusion/scalar_values.h"
#include "firmware/compiler/passes/fusion/fuse.h"

namespace tpuvp::compiler {

// Which values are tensors in memory. Every other one is computed inside the fusions that use it.
class StoredValues {
 public:
  // What computing a value inside a fusion would bring with it.
  struct Weight {
    int instructions = 0;
    int reads = 0;  // Of tensors that are not broadcast.
    bool reduces = false;
    bool multiplies = false;
  };

  StoredValues(const Region& body, const ScalarValues& scalars, const FusionPolicy& policy);

  bool IsStored(Value value) const { return required_.count(value) || shared_.count(value); }
  // If stored, it lies with its last two dimensions swapped.
  bool IsTransposed(Value value) const { return transposed_.count(value.node) != 0; }
  Weight WeightOf(Value value) const;
  bool LiesBetweenProducts(const Node& node) const {
    return after_products_.count(&node) != 0 && before_products_.count(&node) != 0;
  }
  // In tiled layouts, whether it takes one row of every tile of a large product, as of [m, 2, n].
  bool CutsThroughTiles(const Node& node) const;
  // Whether an Update between the two replaces the tensor that a View takes a small part of.
  bool IsSliceOverwrittenBefore(const Node& view, const Node& later) const;

  // Stores a value from now on.
  void Store(Value value);
  // Stores what several fusions would otherwise each compute. Call it again after Store.
  void FindShared();

 private:
  void List(const Region& region);
  void MarkBeforeProducts(const Region& region, bool all);
  void Require(const Node& node);
  bool FinishesProduct(const Node& node) const;
  Value BehindViews(Value value) const;
  // Whether a matmul had better make this operand tile by tile than read it from memory.
  bool IsMadeOnItsWay(Value operand) const;
  void RequireBehindViews(Value value);
  // For a product, the furthest value that its kernel can give at little cost.
  Value BestToStore(Value value);
  void TransposeAround(const Node& reduce);
  void Weigh();
  bool IsCheapToRepeat(const Node& node) const;

  const ScalarValues& scalars_;
  FusionPolicy policy_;
  std::vector<const Node*> nodes_;  // In order, with those of loops and branches.
  std::unordered_map<const Node*, const Region*> region_of_;
  std::unordered_map<const Node*, std::set<const Node*>> users_;
  std::unordered_map<const Node*, Weight> weights_;
  std::set<const Node*> after_products_;
  std::set<const Node*> before_products_;
  std::set<const Node*> transposed_;
  std::set<Value> required_;
  std::set<Value> shared_;
};

}  // namespace tpuvp::compiler
