#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>

#include "firmware/compiler/ir/tile/pallas_kernel.h"
#include "firmware/compiler/kernels/collectives/collectives.h"

namespace tpuvp::compiler {

// Makes the tile IR of Pallas kernels a part of the program, and lowers their computations.
class PallasLowering {
 public:
  PallasLowering(const Graph& graph, Program& program, Emitter& emitter,
                 CollectiveLowering& collectives, int chips)
      : graph_(graph),
        program_(program),
        emitter_(emitter),
        collectives_(collectives),
        chips_(chips) {}

  // Its own region is left to the caller.
  Kernel Lower(const Node& node);

 private:
  // What a kernel's own numbers stand for.
  struct Numbering {
    std::vector<BufferId> buffers;
    std::vector<Expr> variables;

    Expr Renumbered(const Expr& expr) const;
  };

  std::vector<BufferId> PlaceBuffers(const Node& node);
  std::vector<Expr> PlaceVariables(const Node& node);
  Block MeetAllChips();
  Block Adopt(Block block, const PallasKernel& kernel, const Numbering& numbering,
              const Machine& machine);
  void AppendComputation(const Computation& computation, const Numbering& numbering,
                         const Machine& machine, Block& block);
  void AppendInRegion(Kernel kernel, const Origin& origin, Block& block);

  const Graph& graph_;
  Program& program_;
  Emitter& emitter_;
  CollectiveLowering& collectives_;
  int chips_;
  // The results of Pallas kernels that anything reads.
  std::optional<std::set<Value>> used_;
  // Kernels run one at a time, so they share their semaphores. Those of barriers may be signalled
  // before their kernel starts.
  int first_semaphore_ = 0;
  int semaphore_count_ = 0;
  std::map<int, int> barrier_semaphores_;
  std::map<int, int> meeting_semaphores_;
  std::map<std::tuple<std::string, std::string, std::string>, size_t> regions_;
};

}  // namespace tpuvp::compiler
