#include "models/arch/chip/tables/cmem.h"

#include "models/arch/chip/key.h"

namespace tpuvp {

std::vector<Key> KeysOf(CmemConfig& config) {
  return {
      {"cmem.size_mib", Key::Integer{&config.size_mib, 0, 4096},
       "On-chip memory that the cores share; 0 for none"},
      {"cmem.latency_cycles", Key::Integer{&config.latency_cycles, 0, 1 << 20},
       "Added to a copy for each end that is in CMEM"},
      {"cmem.read_bytes_per_cycle", Key::Integer{&config.read_bytes_per_cycle, 1, 1 << 20},
       "Read rate, for all cores together"},
      {"cmem.write_bytes_per_cycle", Key::Integer{&config.write_bytes_per_cycle, 1, 1 << 20},
       "Write rate, for all cores together"},
  };
}

}  // namespace tpuvp
