#include "models/arch/chip/tables/core.h"

#include "models/arch/chip/key.h"

namespace tpuvp {

std::vector<Key> KeysOf(CoreConfig& config) {
  return {
      {"core.count", Key::Integer{&config.count, 1, 2}, "Cores on a chip"},
      {"core.clock_mhz", Key::Real{&config.clock_mhz, 1, 20000}, "Clock of every block"},
      {"core.launch_ns", Key::Real{&config.launch_ns, 0, 1e6},
       "From the launch to the first instruction"},
      {"core.queue_depth", Key::Integer{&config.queue_depth, 1, 4096},
       "Entries that a queue holds"},
      {"core.semaphores", Key::Integer{&config.semaphores, 16, 65535}, "Semaphores of a core"},
      {"core.peer_signal_cycles", Key::Integer{&config.peer_signal_cycles, 1, 100000},
       "For a signal to reach the chip's other core"},
  };
}

}  // namespace tpuvp
