#pragma once

#include <cstdint>

#include "models/arch/chip/topology.h"

namespace tpuvp {

// A bit for each axis of the torus.
using AxisSet = uint8_t;
constexpr AxisSet AxisBit(int axis) { return 1 << axis; }

// The wrapped axes along which the chip at position 0 stands in for all the others, its *twins*,
// with its links joined to itself.
class Fold {
 public:
  // Every chip is simulated.
  Fold() = default;
  Fold(const Topology& topology, AxisSet axes) : topology_(topology), axes_(axes) {}

  AxisSet axes() const { return axes_; }
  bool Folds(int axis) const { return (axes_ & AxisBit(axis)) != 0; }
  const Topology& topology() const { return topology_; }
  // How many chips a simulated one stands for, itself included.
  int twin_count() const;

  int StandInFor(int chip) const;
  // The chip that lies this far round the rings.
  int Moved(int chip, const Coordinates& steps) const;

 private:
  Topology topology_;
  AxisSet axes_ = 0;
};

}  // namespace tpuvp
