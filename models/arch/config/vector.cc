#include "models/arch/config/vector.h"

#include "models/arch/config/key.h"

namespace tpuvp {

std::vector<Key> KeysOf(VectorConfig& config) {
  return {
      {"vector.lanes", Key::Integer{&config.lanes, 1, 1024}, "Lanes of a vector"},
      {"vector.sublanes", Key::Integer{&config.sublanes, 1, 64}, "Sublanes of a vector"},
      {"vector.alu_slots", Key::Integer{&config.alu_slots, 1, 64}, "ALU instructions a cycle"},
      {"vector.load_slots", Key::Integer{&config.load_slots, 1, 64}, "Loads a cycle"},
      {"vector.store_slots", Key::Integer{&config.store_slots, 1, 64}, "Stores a cycle"},
  };
}

}  // namespace tpuvp
