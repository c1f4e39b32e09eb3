#include "models/arch/config/compiler.h"

#include "models/arch/config/key.h"

namespace tpuvp {

std::vector<Key> KeysOf(CompilerConfig& config) {
  return {
      {"compiler.f32_matmul_passes", Key::Integer{&config.f32_matmul_passes, 1, 6},
       "Fewest bf16 passes of an f32 product: 1, 3, or 6 for full precision"},
  };
}

}  // namespace tpuvp
