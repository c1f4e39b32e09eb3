#pragma once

namespace tpuvp {

struct CheckOptions {
  // Races, reads of memory never written, and what is left over at exit. They need no values.
  bool ordering = false;
  // Stop at the first NaN or infinity that a command writes.
  bool finite = false;
};

}  // namespace tpuvp
