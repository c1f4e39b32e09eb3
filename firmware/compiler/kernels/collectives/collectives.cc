#include "firmware/compiler/kernels/collectives/collectives.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "firmware/compiler/ir/tile/natural_division.h"
#include "firmware/compiler/kernels/collectives/member.h"
#include "firmware/compiler/kernels/collectives/phases.h"
#include "firmware/compiler/kernels/collectives/placement.h"
#include "models/arch/chip/chip_config.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler {
namespace {

using Kind = op::Collective::Kind;

constexpr int kNoChip = 0xffff;

// Runs of whole such units are cut into equal parts by every ring. 0 if there would be too few to
// share out fairly.
int64_t EvenUnitOf(int64_t columns, const CollectivePlan& plan) {
  const int64_t unit = std::lcm<int64_t>(plan.grid.group_size, 128);
  const auto is_fair = [&](const Strand& strand) { return strand.share * columns >= 32.0 * unit; };
  const bool fits =
      columns % unit == 0 && std::all_of(plan.strands.begin(), plan.strands.end(), is_fair);
  return fits ? unit : 0;
}

// Each strand's run of the columns.
Piece StrandOf(Piece piece, const CollectivePlan& plan, size_t strand) {
  const int64_t unit = piece.digits.empty() ? EvenUnitOf(piece.max_columns, plan) : 0;
  const auto start_of = [&](size_t index) -> int64_t {
    double share = 0;
    for (size_t i = 0; i < index; ++i) share += plan.strands[i].share;
    const auto strands = static_cast<int64_t>(plan.strands.size());
    const auto before = static_cast<int64_t>(index);
    if (before == 0 || before == strands) return before == 0 ? 0 : piece.max_columns;
    if (unit != 0) return std::llround(share * piece.max_columns / unit) * unit;
    // Long runs start at a round number, and none is empty.
    const int64_t start = std::llround(share * (piece.max_columns - strands)) + before;
    return piece.max_columns < (1 << 14) ? start : RoundUp(start, 128);
  };
  const int64_t start = start_of(strand);
  const int64_t columns = start_of(strand + 1) - start;
  piece.offset = piece.offset + start * piece.element_bytes;
  piece.columns = piece.max_columns = columns;
  return piece;
}

// Steps of this length visit all ranks, and any few in a row lie in all directions.
int64_t ScatteringStride(int64_t ranks) {
  auto stride = std::max<int64_t>(std::llround(ranks * (3 - std::sqrt(5.0)) / 2), 1);
  while (std::gcd(stride, ranks) != 1) ++stride;
  return stride;
}

// Writes one collective. Each Write function returns the name of its algorithm.
class CollectiveWriter {
 public:
  CollectiveWriter(const Node& node, Groups groups, const Shards& shards,
                   const NetworkEstimates& network, ExchangeWriter& writer)
      : node_(node),
        groups_(std::move(groups)),
        shards_(shards),
        network_(network),
        writer_(writer),
        input_(PieceOf(node.operands[0])),
        output_(PieceOf(node.result())) {}

  std::string Write() {
    const Kind kind = node_.As<op::Collective>()->kind;
    if (kind == Kind::kPermute) return WritePermute();
    std::vector<int> is_member(shards_.count());
    for (const std::vector<int>& group : groups_) {
      for (const int chip : group) is_member[chip] = 1;
    }
    const bool all = std::count(is_member.begin(), is_member.end(), 0) == 0;
    const Expr takes_part = all ? 1 : writer_.LookUp(is_member, writer_.shard());
    std::string algorithm = "none";
    writer_.When(Not(takes_part), [&] { writer_.Clear(output_); });
    if (!groups_.empty()) writer_.When(takes_part, [&] { algorithm = WriteForMembers(kind); });
    return algorithm;
  }

 private:
  Piece PieceOf(Value tensor) const {
    return FlatPiece(writer_.emitter().BufferOf(tensor), BytesOf(tensor.element()),
                     ElementCount(tensor.shape()));
  }

  double WireCycles() const { return input_.max_bytes() / network_.link_bytes_per_cycle; }

  std::string WriteForMembers(Kind kind) {
    if (groups_[0].size() == 1) {
      writer_.Move(kSendQueue, input_, output_, {});
      return "a copy, in groups of one chip";
    }
    switch (kind) {
      case Kind::kAllReduce:
        return WriteAllReduce();
      case Kind::kReduceScatter:
        return WriteReduceScatter();
      case Kind::kAllGather:
        return WriteAllGather();
      case Kind::kAllToAll:
        return WriteAllToAll();
      default:
        return WriteBroadcast();
    }
  }

  // Other kernels can run between a collective's steps only if it makes do with the VMEM that they
  // leave, which it does unless that slows it by more than a tenth.
  CollectivePlan PlanFor(op::Collective::Kind kind) {
    const bool scatters = kind == Kind::kAllReduce || kind == Kind::kReduceScatter;
    const bool gathers = kind != Kind::kReduceScatter;
    const bool ranks_matter = kind == Kind::kReduceScatter || kind == Kind::kAllGather;
    const std::vector<GroupGrid> grids = GridsOf(groups_, shards_, ranks_matter);
    const auto plan_in = [&](int64_t vmem_bytes) {
      return ChoosePlan({scatters, gathers, std::max(input_.max_bytes(), output_.max_bytes()),
                         std::min(input_.max_columns, output_.max_columns), vmem_bytes},
                        grids, network_);
    };
    const Machine& machine = writer_.emitter().machine();
    CollectivePlan alone = plan_in(machine.tile_room_bytes * 7 / 8);
    CollectivePlan beside = plan_in(machine.spare_vmem_bytes);
    if (beside.cycles <= 1.1 * alone.cycles) return beside;
    writer_.ForbidOverlap();
    return alone;
  }

  static void Meet(const CollectivePlan& plan, const Member& member) {
    std::vector<bool> whole(plan.grid.rings.size());
    for (const Strand& strand : plan.strands) {
      for (const Phase& phase : strand.phases)
        whole[phase.ring] = whole[phase.ring] || phase.direct;
    }
    member.Meet(whole);
  }

  // `works` is by strand, then by phase.
  void WriteStages(const std::vector<std::vector<PhaseWork>>& works, const Member& member) {
    for (size_t stage = 0; stage < works[0].size(); ++stage) {
      std::vector<PhaseWork> side_by_side;
      side_by_side.reserve(works.size());
      for (const std::vector<PhaseWork>& strand : works) side_by_side.push_back(strand[stage]);
      WriteStage(side_by_side, {node_, member, writer_});
    }
  }

  // Every phase but the first works in place in the result.
  std::string WriteAllReduce() {
    const CollectivePlan plan = PlanFor(op::Collective::Kind::kAllReduce);
    const Member member(writer_, plan.grid);
    Meet(plan, member);
    std::vector<std::vector<PhaseWork>> works(plan.strands.size());
    for (size_t strand = 0; strand < works.size(); ++strand) {
      std::vector<Piece> nested = {StrandOf(output_, plan, strand)};
      for (const Phase& phase : plan.strands[strand].phases) {
        if (phase.kind == Phase::Kind::kGather) nested.pop_back();
        Piece whole = nested.back();
        if (phase.kind == Phase::Kind::kScatter) {
          nested.push_back(member.PartAt(whole, phase.ring, member.place()));
        }
        if (works[strand].empty()) whole.buffer = input_.buffer;
        works[strand].push_back({phase, whole, nested.back()});
      }
    }
    WriteStages(works, member);
    return plan.Describe();
  }

  std::string WriteReduceScatter() {
    const CollectivePlan plan = PlanFor(op::Collective::Kind::kReduceScatter);
    const Member member(writer_, plan.grid);
    Meet(plan, member);
    const Piece input =
        RankedPiece(input_.buffer, input_.element_bytes, output_.max_columns, plan.grid);
    std::vector<std::vector<PhaseWork>> works(plan.strands.size());
    for (size_t strand = 0; strand < works.size(); ++strand) {
      Piece whole = StrandOf(input, plan, strand);
      for (const Phase& phase : plan.strands[strand].phases) {
        const Piece part = whole.Part(phase.ring, plan.grid.rings[phase.ring].size, 0);
        const Piece result = part.digits.empty() ? StrandOf(output_, plan, strand)
                                                 : writer_.NewScratch(MemorySpace::kHbm, part, 1);
        works[strand].push_back({phase, std::exchange(whole, result), result});
      }
    }
    WriteStages(works, member);
    return plan.Describe();
  }

  // What a place holds of `whole` before a strand's gathers, and after each of them.
  static std::vector<Piece> GrowingPieces(const Piece& whole, const Strand& strand,
                                          const Member& member, const Expr& place) {
    std::vector<Piece> pieces = {whole};
    for (auto phase = strand.phases.rbegin(); phase != strand.phases.rend(); ++phase) {
      pieces.insert(pieces.begin(), member.PartAt(pieces.front(), phase->ring, place));
    }
    return pieces;
  }

  void WriteGathers(const Piece& output, const CollectivePlan& plan, const Member& member) {
    std::vector<std::vector<PhaseWork>> works(plan.strands.size());
    for (size_t i = 0; i < works.size(); ++i) {
      const Strand& strand = plan.strands[i];
      const auto pieces = GrowingPieces(StrandOf(output, plan, i), strand, member, member.place());
      for (const Phase& phase : strand.phases) {
        works[i].push_back({phase, pieces[works[i].size() + 1]});
      }
    }
    WriteStages(works, member);
  }

  std::string WriteAllGather() {
    const CollectivePlan plan = PlanFor(op::Collective::Kind::kAllGather);
    const Member member(writer_, plan.grid);
    // On a queue of its own, so that the meeting does not wait for it.
    const Expr may_copy = writer_.NewSemaphores(kFetchQueue);
    const Expr copied = writer_.NewSemaphores(kSendQueue);
    writer_.Post(kSendQueue, may_copy);
    writer_.Await(kFetchQueue, may_copy);
    const Piece own =
        output_.Columns(member.RankAt(member.place()), input_.max_columns, plan.grid.group_size);
    writer_.Move(kFetchQueue, input_, own, {kThisCore, kNoSemaphore, copied});
    Meet(plan, member);
    writer_.Await(kSendQueue, copied);
    WriteGathers(RankedPiece(output_.buffer, input_.element_bytes, input_.max_columns, plan.grid),
                 plan, member);
    return plan.Describe();
  }

  // The first chip sends each of the others its part, and they gather; or, if little, all of it.
  std::string WriteBroadcast() {
    CollectivePlan plan = PlanFor(op::Collective::Kind::kBroadcast);
    const int size = plan.grid.group_size;
    const bool sends_all =
        network_.forced_algorithm != "ring" && WireCycles() * (size - 2) < plan.cycles;
    if (sends_all) plan.strands = {Strand()};
    const Member member(writer_, plan.grid);
    std::vector<int> roots(shards_.count());
    for (const std::vector<int>& group : groups_) {
      for (const int chip : group) roots[chip] = group[0];
    }
    const Expr root = writer_.LookUp(roots, writer_.shard());
    roots.insert(roots.end(), plan.grid.chips.begin(), plan.grid.chips.end());
    const Expr ready = writer_.MeetingSemaphore(std::move(roots));
    const Expr landed = writer_.NewSemaphores(kSendQueue);
    writer_.Post(kSendQueue, ready, writer_.PeerAt(root));
    writer_.When(Equal(root, writer_.shard()), [&] {
      writer_.Await(kSendQueue, ready, size);
      const Expr first_place = writer_.Keep(member.place() - Modulo(member.place(), size));
      writer_.Repeat(0, size,
                     [&](const Expr& i) { SendParts(plan, member, first_place + i, landed); });
    });
    writer_.Await(kSendQueue, landed, plan.strands.size());
    writer_.Fly(network_.copy_cycles + WireCycles());
    if (sends_all) return fmt::format("direct, to {} chips", size);
    Meet(plan, member);
    WriteGathers(output_, plan, member);
    return "direct parts, " + plan.Describe();
  }

  void SendParts(const CollectivePlan& plan, const Member& member, const Expr& place,
                 const Expr& landed) {
    const Expr peer = member.PeerAt(place);
    for (size_t i = 0; i < plan.strands.size(); ++i) {
      const Piece to = GrowingPieces(StrandOf(output_, plan, i), plan.strands[i], member, place)[0];
      Piece from = to;
      from.buffer = input_.buffer;
      writer_.Move(kSendQueue, from, to, {peer, landed});
    }
  }

  // In passes of short copies, since a long one holds its first link while it waits for its second.
  std::string WriteAllToAll() {
    const GroupGrid grid = GridAsListed(groups_);
    const int64_t size = grid.group_size;
    const Member member(writer_, grid);
    member.Meet(/*whole=*/{true});
    const int64_t columns = input_.max_columns / size;
    const int64_t passes = CeilDiv(columns * input_.element_bytes, network_.short_copy_bytes);
    const Piece own = writer_.Keep(output_.Columns(member.position(0), columns, size));
    const Expr landed = writer_.NewSemaphores(kSendQueue);
    writer_.Move(kSendQueue, input_.Columns(member.position(0), columns, size), own, {});
    const double cycles = WireCycles() * AllToAllLoad(groups_[0], shards_);
    writer_.RepeatWithPauses(0, passes, cycles, [&](const Expr& pass) {
      const Piece to = writer_.Keep(own.Cut(pass, passes));
      writer_.Repeat(1, size, [&](const Expr& step) {
        const Expr place = member.PlaceAhead(0, Modulo(step * ScatteringStride(size), size));
        const Piece from = input_.Columns(member.RankAt(place), columns, size).Cut(pass, passes);
        writer_.Move(kSendQueue, from, to, {member.PeerAt(place), landed});
      });
    });
    writer_.Await(kSendQueue, landed, passes * (size - 1));
    writer_.Fly(network_.copy_cycles + network_.hop_cycles);
    return fmt::format("direct, among {} chips, in {} passes", size, passes);
  }

  std::string WritePermute() {
    std::vector<int> sources(shards_.count(), kNoChip);
    std::vector<int> targets = sources;
    for (const std::vector<int>& pair : groups_) {
      targets[pair[0]] = pair[1];
      sources[pair[1]] = pair[0];
    }
    const Expr source = writer_.LookUp(sources, writer_.shard());
    const Expr target = writer_.LookUp(targets, writer_.shard());
    const Expr ready = writer_.MeetingSemaphore(targets);
    const Expr landed = writer_.NewSemaphores(kSendQueue);
    const Expr receives = Less(source, kNoChip);
    writer_.When(receives, [&] { writer_.Post(kSendQueue, ready, writer_.PeerAt(source)); });
    writer_.When(Not(receives), [&] { writer_.Clear(output_); });
    writer_.When(Less(target, kNoChip), [&] {
      writer_.Await(kSendQueue, ready);
      writer_.Move(kSendQueue, input_, output_, {writer_.PeerAt(target), landed});
    });
    writer_.When(receives, [&] { writer_.Await(kSendQueue, landed); });
    writer_.Fly(network_.copy_cycles + network_.hop_cycles + WireCycles());
    return "direct";
  }

  const Node& node_;
  Groups groups_;
  const Shards& shards_;
  const NetworkEstimates& network_;
  ExchangeWriter& writer_;
  Piece input_;
  Piece output_;
};

}  // namespace

CollectiveLowering::CollectiveLowering(Emitter& emitter, const ChipConfig& chip,
                                       const Topology& topology)
    : emitter_(emitter),
      shards_{topology, static_cast<int>(chip.core.count) / emitter.machine().cores},
      network_(chip),
      placement_(PlacementOf(topology, chip.compiler.mesh_order)),
      partition_(WithCore(PartitionOf(kChipIndex, topology, chip.compiler.mesh_order))),
      shard_of_partition_(shards_.count()) {
  for (int shard = 0; shard < shards_.count(); ++shard) {
    const int own_chip = shard / shards_.per_chip;
    const int position = placement_.empty() ? own_chip : placement_[own_chip];
    shard_of_partition_[position * shards_.per_chip + shard % shards_.per_chip] = shard;
  }
}

Expr CollectiveLowering::WithCore(const Expr& number) const {
  return shards_.per_chip == 1 ? number : number * shards_.per_chip + kCoreIndex;
}

// Collectives among the same shards need the same links, so they may as well queue. Others take
// the track that has had the fewest bytes.
int CollectiveLowering::TrackOf(const Node& collective) {
  const int idlest =
      std::min_element(track_bytes_.begin(), track_bytes_.end()) - track_bytes_.begin();
  const int track =
      tracks_.try_emplace(collective.As<op::Collective>()->groups, idlest).first->second;
  track_bytes_[track] +=
      std::max(collective.operands[0].type().bytes(), collective.types[0].bytes());
  return track;
}

Kernel CollectiveLowering::Lower(const Node& collective) {
  Groups groups = collective.As<op::Collective>()->groups;
  for (std::vector<int>& group : groups) {
    for (int& member : group) member = shard_of_partition_.at(member);
  }
  ExchangeWriter writer(emitter_, resources_, TrackOf(collective), WithCore(kChipIndex));
  Kernel kernel{CollectiveWriter(collective, std::move(groups), shards_, network_, writer).Write()};
  kernel.sharing_cores = emitter_.machine().cores;
  Block exchange;
  exchange.push_back({writer.Finish(emitter_.BufferOf(collective.operands[0]),
                                    emitter_.BufferOf(collective.result()))});
  AppendIf(kernel.sharing_cores > 1 ? Not(kCoreIndex) : 1, std::move(exchange), kernel.body);
  return kernel;
}

}  // namespace tpuvp::compiler
