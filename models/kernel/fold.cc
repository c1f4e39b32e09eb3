#include "models/kernel/fold.h"

namespace tpuvp {

int Fold::twin_count() const {
  int count = 1;
  for (int axis = 0; axis < kTorusAxes; ++axis) count *= Folds(axis) ? topology_.length(axis) : 1;
  return count;
}

int Fold::StandInFor(int chip) const {
  if (axes_ == 0) return chip;
  Coordinates at = topology_.CoordinatesOf(chip);
  for (int axis = 0; axis < kTorusAxes; ++axis) {
    if (Folds(axis)) at[axis] = 0;
  }
  return topology_.ChipAt(at);
}

int Fold::Moved(int chip, const Coordinates& steps) const {
  Coordinates at = topology_.CoordinatesOf(chip);
  for (int axis = 0; axis < kTorusAxes; ++axis) {
    const int length = topology_.length(axis);
    at[axis] = (at[axis] + steps[axis] + length) % length;
  }
  return topology_.ChipAt(at);
}

}  // namespace tpuvp
