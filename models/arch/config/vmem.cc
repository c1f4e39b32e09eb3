#include "models/arch/config/vmem.h"

#include "models/arch/config/key.h"

namespace tpuvp {

std::vector<Key> KeysOf(VmemConfig& config) {
  return {
      {"vmem.size_kib", Key::Integer{&config.size_kib, 64, 1 << 20}, "Vector memory of a core"},
  };
}

}  // namespace tpuvp
