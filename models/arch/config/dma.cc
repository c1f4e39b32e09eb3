#include "models/arch/config/dma.h"

#include "models/arch/config/key.h"

namespace tpuvp {

std::vector<Key> KeysOf(DmaConfig& config) {
  return {
      {"dma.queues", Key::Integer{&config.queues, 8, 16}, "DMA queues of a core"},
  };
}

}  // namespace tpuvp
