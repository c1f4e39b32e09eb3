#include "models/arch/config/hbm.h"

#include "models/arch/config/key.h"

namespace tpuvp {

std::vector<Key> KeysOf(HbmConfig& config) {
  return {
      {"hbm.size_mib", Key::Integer{&config.size_mib, 1, 1 << 20}, "Off-chip memory of a chip"},
      {"hbm.bandwidth_gb_s", Key::Real{&config.bandwidth_gb_s, 0.01, 1e6}, "Peak rate at the pins"},
  };
}

}  // namespace tpuvp
