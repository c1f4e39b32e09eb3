#include "models/arch/config/scalar.h"

#include "models/arch/config/key.h"

namespace tpuvp {

std::vector<Key> KeysOf(ScalarConfig& config) {
  return {
      {"scalar.memory_kib", Key::Integer{&config.memory_kib, 1024, 1 << 20},
       "Code, data and stack of a core"},
  };
}

}  // namespace tpuvp
