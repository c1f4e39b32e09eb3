#include "models/arch/chip/chip_config.h"

#include "models/arch/chip/key.h"

namespace tpuvp {

std::vector<Key> KeysOf(ChipConfig& chip) {
  std::vector<Key> keys;
  for (const std::vector<Key>& table :
       {KeysOf(chip.core), KeysOf(chip.scalar), KeysOf(chip.mxu), KeysOf(chip.vector),
        KeysOf(chip.vmem), KeysOf(chip.cmem), KeysOf(chip.hbm), KeysOf(chip.dma), KeysOf(chip.ici),
        KeysOf(chip.host_link), KeysOf(chip.energy), KeysOf(chip.compiler)}) {
    keys.insert(keys.end(), table.begin(), table.end());
  }
  return keys;
}

}  // namespace tpuvp
