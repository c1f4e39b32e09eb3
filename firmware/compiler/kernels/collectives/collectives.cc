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

// Each strand's run of the columns.
Piece StrandOf(Piece piece, const CollectivePlan& plan, size_t strand) {
  const auto start_of = [&](size_t index) {
    double share = 0;
    for (size_t i = 0; i < index; ++i) share += plan.strands[i].share;
    const auto strands = static_cast<int64_t>(plan.strands.size());
    const auto before = static_cast<int64_t>(index);
    if (before == 0 || before == strands) return before == 0 ? 0 : piece.max_columns;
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
  CollectiveWriter(const Node& node, Groups groups, const Topology& topology,
                   const NetworkEstimates& network, ExchangeWriter& writer)
      : node_(node),
        groups_(std::move(groups)),
        topology_(topology),
        network_(network),
        writer_(writer),
        input_(PieceOf(node.operands[0])),
        output_(PieceOf(node.result())),
        cycles_(network.copy_cycles + input_.max_bytes() / network.link_bytes_per_cycle) {}

  // A rough time for what Write has written.
  double cycles() const { return cycles_; }

  std::string Write() {
    const Kind kind = node_.As<op::Collective>()->kind;
    if (kind == Kind::kPermute) return WritePermute();
    std::vector<int> is_member(topology_.chip_count());
    for (const std::vector<int>& group : groups_) {
      for (const int chip : group) is_member[chip] = 1;
    }
    const bool all = std::count(is_member.begin(), is_member.end(), 0) == 0;
    const Expr takes_part = all ? 1 : writer_.LookUp(is_member, kChipIndex);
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

  // Other kernels can run between a collective's parts only if it makes do with the VMEM that they
  // leave, which it does unless that slows it by more than a tenth.
  CollectivePlan PlanFor(op::Collective::Kind kind) {
    using Kind = op::Collective::Kind;
    const bool scatters = kind == Kind::kAllReduce || kind == Kind::kReduceScatter;
    const bool gathers = kind != Kind::kReduceScatter;
    const bool ranks_matter = kind == Kind::kReduceScatter || kind == Kind::kAllGather;
    const std::vector<GroupGrid> grids = GridsOf(groups_, topology_, ranks_matter);
    const auto plan_in = [&](int64_t vmem_bytes) {
      return ChoosePlan({scatters, gathers, std::max(input_.max_bytes(), output_.max_bytes()),
                         std::min(input_.max_columns, output_.max_columns), vmem_bytes},
                        grids, network_);
    };
    const int64_t room_bytes = writer_.emitter().machine().tile_room_bytes;
    CollectivePlan alone = plan_in(room_bytes * 7 / 8);
    CollectivePlan beside = plan_in(room_bytes / 6);
    const bool shares = beside.cycles <= 1.1 * alone.cycles;
    writer_.set_may_pause(shares);
    cycles_ = shares ? beside.cycles : alone.cycles;
    return std::move(shares ? beside : alone);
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
        network_.forced_algorithm != "ring" &&
        input_.max_bytes() * (size - 2) / network_.link_bytes_per_cycle < plan.cycles;
    if (sends_all) plan.strands = {Strand()};
    const Member member(writer_, plan.grid);
    std::vector<int> roots(topology_.chip_count());
    for (const std::vector<int>& group : groups_) {
      for (const int chip : group) roots[chip] = group[0];
    }
    const Expr root = writer_.LookUp(roots, kChipIndex);
    roots.insert(roots.end(), plan.grid.chips.begin(), plan.grid.chips.end());
    const Expr ready = writer_.MeetingSemaphore(std::move(roots));
    const Expr landed = writer_.NewSemaphores(kSendQueue);
    writer_.Post(kSendQueue, ready, writer_.PeerAt(root));
    writer_.When(Equal(root, kChipIndex), [&] {
      writer_.Await(kSendQueue, ready, size);
      const Expr first_place = writer_.Keep(member.place() - Modulo(member.place(), size));
      writer_.Repeat(0, size,
                     [&](const Expr& i) { SendParts(plan, member, first_place + i, landed); });
    });
    writer_.Await(kSendQueue, landed, plan.strands.size());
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
    writer_.Repeat(0, passes, [&](const Expr& pass) {
      const Piece to = writer_.Keep(own.Cut(pass, passes));
      writer_.Repeat(1, size, [&](const Expr& step) {
        const Expr place = member.PlaceAhead(0, Modulo(step * ScatteringStride(size), size));
        const Piece from = input_.Columns(member.RankAt(place), columns, size).Cut(pass, passes);
        writer_.Move(kSendQueue, from, to, {member.PeerAt(place), landed});
      });
    });
    writer_.Await(kSendQueue, landed, passes * (size - 1));
    return fmt::format("direct, among {} chips, in {} passes", size, passes);
  }

  std::string WritePermute() {
    std::vector<int> sources(topology_.chip_count(), kNoChip);
    std::vector<int> targets = sources;
    for (const std::vector<int>& pair : groups_) {
      targets[pair[0]] = pair[1];
      sources[pair[1]] = pair[0];
    }
    const Expr source = writer_.LookUp(sources, kChipIndex);
    const Expr target = writer_.LookUp(targets, kChipIndex);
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
    return "direct";
  }

  const Node& node_;
  Groups groups_;
  const Topology& topology_;
  const NetworkEstimates& network_;
  ExchangeWriter& writer_;
  Piece input_;
  Piece output_;
  double cycles_;
};

}  // namespace

CollectiveLowering::CollectiveLowering(Emitter& emitter, const ChipConfig& chip,
                                       const Topology& topology)
    : emitter_(emitter),
      topology_(topology),
      network_(chip),
      placement_(PlacementOf(topology, chip.compiler.mesh_order)),
      partition_(PartitionOf(kChipIndex, topology, chip.compiler.mesh_order)),
      chip_of_partition_(topology.chip_count()) {
  for (int i = 0; i < topology.chip_count(); ++i) {
    chip_of_partition_[placement_.empty() ? i : placement_[i]] = i;
  }
}

std::vector<Kernel> CollectiveLowering::Lower(const Node& collective) {
  Groups groups = collective.As<op::Collective>()->groups;
  for (std::vector<int>& group : groups) {
    for (int& member : group) member = chip_of_partition_.at(member);
  }
  ExchangeWriter writer(emitter_, resources_);
  CollectiveWriter collective_writer(collective, std::move(groups), topology_, network_, writer);
  const std::string algorithm = collective_writer.Write();
  std::vector<Block> parts = writer.Finish();
  const bool has_other_core = emitter_.machine().cores > 1;
  std::vector<Kernel> kernels;
  for (Block& part : parts) {
    Exchange exchange = {kSendQueue,
                         {emitter_.BufferOf(collective.operands[0])},
                         writer.scratch(),
                         collective_writer.cycles() / parts.size()};
    exchange.writes.push_back(emitter_.BufferOf(collective.result()));
    AppendIf(has_other_core ? Not(kCoreIndex) : 1, std::move(part), exchange.body);
    kernels.push_back({algorithm, {{std::move(exchange)}}, emitter_.machine().cores});
  }
  return kernels;
}

}  // namespace tpuvp::compiler
