#pragma once

#include <functional>
#include <vector>

#include "firmware/compiler/ir/tile/tile_ir.h"

namespace tpuvp::compiler::order {

// The exchange that is all of a kernel, if it may overlap other work; or else null.
Exchange* FlightOf(Statement& statement);
// Whether it talks to other chips, or may.
bool UsesNetwork(const Statement& statement);

// Which statements of a block must come before which. They are named by their places in it.
//
// Flights may pass each other, since all chips run the same program. Nothing that uses the network
// passes any other statement that does.
class Dependences {
 public:
  explicit Dependences(Block& block);

  int size() const { return static_cast<int>(before_.size()); }
  const std::vector<int>& Before(int statement) const { return before_[statement]; }
  const std::vector<int>& After(int statement) const { return after_[statement]; }

  // An order that takes, of the statements that may come next, the one that `choose` gives the
  // index of.
  std::vector<int> Ordered(const std::function<size_t(const std::vector<int>&)>& choose) const;

 private:
  std::vector<std::vector<int>> before_;
  std::vector<std::vector<int>> after_;
};

}  // namespace tpuvp::compiler::order
