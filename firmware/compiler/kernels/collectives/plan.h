#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "firmware/compiler/kernels/collectives/group_grid.h"

namespace tpuvp {
struct ChipConfig;
}  // namespace tpuvp

namespace tpuvp::compiler {

// The network as the choice of an algorithm sees it. Its estimates are never reported.
struct NetworkEstimates {
  explicit NetworkEstimates(const ChipConfig& chip);

  double link_bytes_per_cycle;
  double hop_cycles;
  // Of a remote copy, apart from its hops and its bytes.
  double copy_cycles;
  // A copy of this size passes through a link's buffer without holding the link before.
  int64_t short_copy_bytes;
  std::string forced_algorithm;
};

// What the chips of one ring do together.
struct Phase {
  enum class Kind : uint8_t {
    kScatter,  // Each ends with its part, reduced over the ring.
    kReduce,   // Each ends with all the data, reduced over the ring. Always direct.
    kGather,   // Each starts with its part, and ends with all.
  };
  Kind kind = Kind::kScatter;
  int ring = 0;
  // Every chip sends straight to every other, instead of to its neighbours.
  bool direct = false;
  // Round a ring, parts are cut into lanes that go forwards and backwards by turns. With more than
  // one each way, a link has another lane to carry while one is in flight.
  int lanes = 1;
  // A lane of a scatter sends its share in this many chunks, each all the way round before the
  // next.
  int64_t chunks = 1;
  double cycles = 0;
};

// A share of the data. Strands take the rings in different orders, so that all links are busy.
struct Strand {
  double share = 1;
  std::vector<Phase> phases;
};

struct CollectivePlan {
  GroupGrid grid;
  // All have as many phases.
  std::vector<Strand> strands;
  double cycles = 0;

  // "ring scatter, direct reduce, ring gather on 4x4, 2 strands"
  std::string Describe() const;
};

// With both, an all-reduce.
struct CollectiveTask {
  bool scatters = false;
  bool gathers = false;
  // Of the data before a scatter or after a gather.
  int64_t bytes = 0;
  // Strands cannot be more than this.
  int64_t columns = 0;
  int64_t vmem_bytes = 0;
};

// The quickest, by the estimates.
CollectivePlan ChoosePlan(const CollectiveTask& task, const std::vector<GroupGrid>& grids,
                          const NetworkEstimates& network);

}  // namespace tpuvp::compiler
