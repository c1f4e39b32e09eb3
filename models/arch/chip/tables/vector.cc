#include "models/arch/chip/tables/vector.h"

#include "models/arch/chip/key.h"

namespace tpuvp {

std::vector<Key> KeysOf(VectorConfig& config) {
  return {
      {"vector.lanes", Key::Integer{&config.lanes, 1, 1024}, "Lanes of a vector"},
      {"vector.sublanes", Key::Integer{&config.sublanes, 1, 64}, "Sublanes of a vector"},
      {"vector.alu_slots", Key::Integer{&config.alu_slots, 1, 64}, "ALU instructions a cycle"},
      {"vector.load_slots", Key::Integer{&config.load_slots, 1, 64}, "Loads a cycle"},
      {"vector.store_slots", Key::Integer{&config.store_slots, 1, 64}, "Stores a cycle"},
      {"vector.latency_cycles", Key::Integer{&config.latency_cycles, 1, 10000},
       "To start a command and empty its pipeline"},
      {"vector.transcendental_cycles", Key::Real{&config.transcendental_cycles, 0.01, 10000},
       "From one transcendental of a vector to the next"},
      {"vector.transcendental_latency_cycles",
       Key::Integer{&config.transcendental_latency_cycles, 1, 10000},
       "From a transcendental to its result"},
      {"vector.cross_lane_cycles", Key::Real{&config.cross_lane_cycles, 0.01, 10000},
       "From one reduction, permutation or transposition across lanes to the next"},
      {"vector.cross_lane_latency_cycles",
       Key::Integer{&config.cross_lane_latency_cycles, 1, 10000},
       "From an operation across lanes to its result"},
      {"vector.strided_elements_per_cycle",
       Key::Integer{&config.strided_elements_per_cycle, 1, 65536},
       "Elements that a strided or indexed access moves in a cycle"},
      {"vector.f16_widening_cycles", Key::Real{&config.f16_widening_cycles, 0, 10000},
       "For how long a vector from f16 holds all ALUs"},
      {"vector.f16_rounding_cycles", Key::Real{&config.f16_rounding_cycles, 0, 10000},
       "For how long a vector to f16 holds all ALUs"},
      {"vector.replay_rate", Key::Real{&config.replay_rate, 0, 1},
       "Share of the arithmetic that is done again in idle slots, and compared"},
      {"vector.replay_halts", Key::Flag{&config.replay_halts},
       "Whether an error that replay detects fails the run"},
  };
}

}  // namespace tpuvp
