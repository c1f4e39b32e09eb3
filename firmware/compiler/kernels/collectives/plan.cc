#include "firmware/compiler/kernels/collectives/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "models/arch/chip/chip_config.h"

namespace tpuvp::compiler {
namespace {

constexpr double kImpossible = std::numeric_limits<double>::infinity();
// What the scalar core takes to find a peer and issue a copy or a signal.
constexpr double kIssueCycles = 60;
constexpr double kScatterTurnIssueCycles = 200;
// A lane has two chunks arriving and two being summed.
constexpr int kChunksPerLane = 4;

class Planner {
 public:
  Planner(const CollectiveTask& task, const GroupGrid& grid, const NetworkEstimates& network)
      : task_(task),
        grid_(grid),
        network_(network),
        rings_(grid.rings.size()),
        on_chip_(rings_ > 1 && grid.rings[0].ring_hops == 0 ? 1 : 0) {}

  int most_strands() const { return std::min<int64_t>(rings_ - on_chip_, task_.columns); }

  // The first `scattered` rings of each strand scatter and gather; the others reduce.
  CollectivePlan Plan(int strands, int scattered) const {
    CollectivePlan plan = {grid_, std::vector<Strand>(strands)};
    double all_shares = 0;
    const auto share_of = [&](int strand) {
      return 1 / grid_.rings[RingOf(strand, on_chip_)].ring_load;
    };
    for (int i = 0; i < strands; ++i) all_shares += share_of(i);
    for (int i = 0; i < strands; ++i) {
      Strand& strand = plan.strands[i];
      strand.share = share_of(i) / all_shares;
      plan.cycles = std::max(plan.cycles, AddPhases(i, strands, scattered, strand));
    }
    return plan;
  }

 private:
  struct Timed {
    Phase phase;
    double cycles;
    double vmem_bytes = 0;
  };

  // A chip's two cores go first, which halves what each sends over the links.
  int RingOf(int strand, int phase) const {
    return phase < on_chip_ ? 0 : on_chip_ + (strand + phase - on_chip_) % (rings_ - on_chip_);
  }

  double AddPhases(int number, int strands, int scattered, Strand& strand) const {
    double room_bytes = static_cast<double>(task_.vmem_bytes) / strands;
    double bytes = task_.bytes * strand.share;
    double cycles = 0;
    std::vector<Phase> gathers;
    for (int i = 0; i < rings_; ++i) {
      // Later phases have less data.
      const double allowed_bytes = room_bytes * (i + 1 == rings_ ? 1 : i < on_chip_ ? 0.25 : 0.6);
      const auto add = [&](Phase phase, std::vector<Phase>& phases) {
        const Timed best = Quickest(phase, bytes, allowed_bytes, strands);
        phases.emplace_back(best.phase).cycles = best.cycles;
        cycles += best.cycles;
        room_bytes -= best.vmem_bytes;
      };
      const int ring = RingOf(number, i);
      if (i >= scattered) {
        add({Phase::Kind::kReduce, ring}, strand.phases);
        continue;
      }
      if (task_.scatters) add({Phase::Kind::kScatter, ring}, strand.phases);
      if (task_.gathers) add({Phase::Kind::kGather, ring}, gathers);
      bytes /= grid_.rings[ring].size;
    }
    strand.phases.insert(strand.phases.end(), gathers.rbegin(), gathers.rend());
    return cycles;
  }

  Timed Quickest(const Phase& phase, double bytes, double room_bytes, int strands) const {
    const Timed direct = Direct(phase, bytes, room_bytes, strands);
    const bool rings_only = network_.forced_algorithm == "ring";
    if (phase.kind == Phase::Kind::kReduce) return rings_only ? Timed{phase, kImpossible} : direct;
    Timed ring = RoundTheRing(phase, 1, bytes, room_bytes, strands);
    // More lanes mean more commands, which short copies do not repay.
    if (bytes / (4 * grid_.rings[phase.ring].size) >= network_.short_copy_bytes) {
      const Timed interleaved = RoundTheRing(phase, 2, bytes, room_bytes, strands);
      if (interleaved.cycles < ring.cycles) ring = interleaved;
    }
    if (rings_only || direct.cycles == kImpossible) return ring;
    return network_.forced_algorithm == "direct" || direct.cycles <= ring.cycles ? direct : ring;
  }

  Timed Direct(Phase phase, double bytes, double room_bytes, int strands) const {
    const GridRing& ring = grid_.rings[phase.ring];
    phase.direct = true;
    if (phase.kind == Phase::Kind::kReduce) bytes *= ring.size;
    const bool reduces = phase.kind != Phase::Kind::kGather;
    const double vmem_bytes = reduces ? bytes * (ring.size + 1) / ring.size : 0;
    if (vmem_bytes > room_bytes) return {phase, kImpossible};
    const double wire_cycles = bytes * ring.direct_load / network_.link_bytes_per_cycle;
    return {phase,
            network_.copy_cycles * (reduces ? 1.5 : 1) + wire_cycles +
                ring.direct_hops * network_.hop_cycles +
                kIssueCycles * (ring.size - 1) * (strands + 1),
            vmem_bytes};
  }

  // A turn takes as long as the slowest of the links, a lane's flight and the scalar core.
  Timed RoundTheRing(Phase phase, int lanes_each_way, double bytes, double room_bytes,
                     int strands) const {
    const GridRing& ring = grid_.rings[phase.ring];
    const bool scatters = phase.kind == Phase::Kind::kScatter;
    const double step_cycles = network_.copy_cycles + ring.ring_hops * network_.hop_cycles;
    phase.lanes = (ring.size > 2 ? 2 : 1) * lanes_each_way;
    const double lane_bytes = bytes / (ring.size * phase.lanes);
    const double chunk_bytes = std::min(room_bytes / (phase.lanes * kChunksPerLane),
                                        2 * step_cycles * network_.link_bytes_per_cycle);
    const double chunks = scatters ? std::ceil(lane_bytes / chunk_bytes) : 1;
    phase.chunks = static_cast<int64_t>(chunks);

    const double turns = chunks * (ring.size - 1);
    const double wire_cycles = bytes * ring.ring_load / network_.link_bytes_per_cycle / turns;
    const double issue_cycles =
        strands * phase.lanes * (scatters ? kScatterTurnIssueCycles : kIssueCycles);
    const double turn_cycles =
        std::max({wire_cycles, step_cycles + wire_cycles / lanes_each_way, issue_cycles});
    const double last_cycles = step_cycles + wire_cycles + issue_cycles / 2;
    if (!scatters) return {phase, (turns - 1) * turn_cycles + last_cycles};
    return {phase, (turns - 1) * turn_cycles + last_cycles + network_.copy_cycles / 2,
            lane_bytes / chunks * phase.lanes * kChunksPerLane};
  }

  const CollectiveTask& task_;
  const GroupGrid& grid_;
  const NetworkEstimates& network_;
  int rings_;
  // 1 if the first ring is of a chip's cores, and there are others.
  int on_chip_;
};

}  // namespace

NetworkEstimates::NetworkEstimates(const ChipConfig& chip)
    : link_bytes_per_cycle(chip.ici.link_gb_s * 1e3 / chip.core.clock_mhz *
                           chip.ici.packet_payload_bytes /
                           (chip.ici.packet_payload_bytes + chip.ici.packet_header_bytes)),
      hop_cycles(chip.ici.hop_ns * chip.core.clock_mhz / 1e3),
      copy_cycles(chip.dma.start_cycles + 2 * chip.vmem.dma_latency_cycles +
                  (chip.ici.copy_setup_ns + chip.ici.interface_ns + chip.hbm.read_latency_ns) *
                      chip.core.clock_mhz / 1e3),
      short_copy_bytes(chip.ici.buffer_bytes / 2),
      forced_algorithm(chip.compiler.collective_algorithm) {}

std::string CollectivePlan::Describe() const {
  constexpr std::string_view kKinds[] = {"scatter", "reduce", "gather"};
  std::vector<std::string> phases;
  for (const Phase& phase : strands[0].phases) {
    phases.push_back(fmt::format("{} {}", phase.direct ? "direct" : "ring",
                                 kKinds[static_cast<size_t>(phase.kind)]));
  }
  std::vector<int> sizes;
  for (auto ring = grid.rings.rbegin(); ring != grid.rings.rend(); ++ring) {
    sizes.push_back(ring->size);
  }
  return fmt::format("{} on {} chips{}", fmt::join(phases, ", "), FormatShape(sizes),
                     strands.size() > 1 ? fmt::format(", in {} strands", strands.size()) : "");
}

CollectivePlan ChoosePlan(const CollectiveTask& task, const std::vector<GroupGrid>& grids,
                          const NetworkEstimates& network) {
  std::optional<CollectivePlan> best;
  for (const GroupGrid& grid : grids) {
    const int rings = static_cast<int>(grid.rings.size());
    const Planner planner(task, grid, network);
    for (const int strands : {1, planner.most_strands()}) {
      const int fewest = task.scatters && task.gathers ? 0 : rings;
      for (int scattered = rings; scattered >= fewest; --scattered) {
        CollectivePlan plan = planner.Plan(strands, scattered);
        if (!best || plan.cycles < best->cycles) best = std::move(plan);
      }
    }
  }
  return std::move(*best);
}

}  // namespace tpuvp::compiler
