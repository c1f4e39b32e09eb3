// The TPU instructions of twins. They may differ in where their data lies and in what it is, and
// their peers must lie alike. Copies and vector commands may also differ in size, at a Doubt.

#include <algorithm>
#include <cstddef>
#include <utility>

#include "models/arch/isa/units.h"
#include "models/arch/numerics/bits.h"
#include "models/kernel/draw.h"
#include "models/scalar/fast/digest.h"
#include "models/scalar/fast/twins/twins.h"

namespace tpuvp {
namespace {

// About what a core takes to find a peer, and so how far one more visit puts off the next.
constexpr double kVisitCycles = 64;

double BytesIn(const DmaDescriptor& copy) {
  double bytes = copy.row_bytes;
  for (uint32_t axis = 0; axis < std::min<uint32_t>(copy.rank, kDmaAxes); ++axis)
    bytes *= copy.count[axis];
  return bytes;
}

}  // namespace

void Twins::CheckOperands(const Op& op) {
  const ScalarOpInfo& info = kScalarOps[op.code];
  if (std::exchange(state_.visiting_pc, hart_.registers.pc) != hart_.registers.pc)
    RequireWholeVisits();
  if (EntryKindOf(info.match) >= EntryKind::kRead) return;
  if (info.form != ScalarForm::kDescriptor) RequireSame(state_.registers[op.rs1], "a queue");
  const Varied operand = Register(op.rs2);
  if (info.form != ScalarForm::kQueueSemaphore) {
    RequireSame(operand.spread, "a descriptor's address");
    if (EntryKindOf(info.match) != kMatmulRepeatCommand.kind) return;
    return RequireSameBytes(operand.value, sizeof(MatmulRepeatDescriptor), "a descriptor");
  }
  RequireSame(state_.registers[op.rs3()], "a semaphore's count");
  Varied peer{operand.value >> kPeerShift};
  if (operand.spread != kSameOnAll) {
    RequireSame(spreads_.BitField(operand, 0, (1 << kPeerShift) - 1), "a semaphore");
    peer.spread = spreads_.BitField(operand, kPeerShift, ~uint64_t{0});
  }
  if (peer.value == kThisCore && peer.spread == kSameOnAll) return;
  const auto& x = hart_.registers.x;
  const uint64_t message =
      Digest().Add(x[op.rs1]).Add(static_cast<SemaphoreId>(operand.value)).Add(x[op.rs3()]).value();
  if (Visit(peer, message)) return;
  if (EntryKindOf(info.match) == EntryKind::kWait) RequireWholeVisits();
  state_.doubt.other_cycles += kVisitCycles;
}

bool Twins::Visit(Varied peer, uint64_t message) {
  const Fold& fold = spreads_.fold();
  const RunContext& run = *place_.run;
  const auto seen_from = [&](const Coordinates& twin, uint64_t named, uint64_t own, uint64_t) {
    if (named == kThisCore) return own;
    if (named > kHostPeer || !run.NamesACore(named)) return named;
    const int chip = fold.Moved(run.ChipOf(named), {-twin[0], -twin[1], -twin[2]});
    return uint64_t{PeerOf(chip, run.CoreOf(named), run.cores_per_chip)};
  };
  const SpreadId places =
      spreads_.Derive(kPeerSpread, {{peer, {place_.peer()}}}, seen_from, fold.axes());
  if (places == kSameOnAll) return true;
  const Varied place{seen_from({}, peer.value, place_.peer(), 0), places};
  const SpreadId hashes = spreads_.Derive(kVisitSpread, {{place, {message}}},
                                          [](const Coordinates&, uint64_t where, uint64_t what,
                                             uint64_t) { return KeyedBits(0, where, what); });
  state_.visits = spreads_.Sum(state_.visits, hashes);
  state_.doubt.axes |= spreads_[places].axes;
  shortcuts_.values_differ_along |= spreads_[places].axes;
  return false;
}

// In another order a copy may meet others on every link of its way.
void Twins::VisitByCopy(const CommandImage& image, Varied peer) {
  if (peer.value == kThisCore && peer.spread == kSameOnAll) return;
  const auto copy = image.Read<DmaDescriptor>();
  Digest message;
  message.Add(copy.done_semaphore)
      .Add(copy.arrival_semaphore)
      .Add(BitCast<uint64_t>(BytesIn(copy)));
  if (Visit(peer, message.value())) return;
  const Topology& topology = spreads_.fold().topology();
  const int most_hops = (topology.length(0) + topology.length(1) + topology.length(2)) / 2;
  state_.doubt.other_cycles +=
      kVisitCycles +
      most_hops * BytesIn(copy) / place_.run->clock.BytesPerCycle(chip_.ici.link_gb_s);
}

Varied Twins::TakeField(const CommandImage& image, size_t offset, int bytes) {
  std::fill_n(&unchecked_[offset], bytes, 0);
  const Varied field = memory_.Read(image.address() + offset, bytes);
  command_axes_ |= spreads_[field.spread].axes;
  return field;
}

bool Twins::Widen(CommandImage& image) {
  const bool is_copy = image.kind() == kDmaCommand.kind;
  if (image.kind() == kVectorCommand.kind) {
    RequireSameBytes(image.Read<VectorDescriptor>().program,
                     image.program_words() * sizeof(uint64_t), "a vector program");
  }
  if (!memory_.HasCellIn(image.address(), image.bytes())) {
    if (is_copy) VisitByCopy(image, {image.Read<uint32_t>(offsetof(DmaDescriptor, peer))});
    Weigh(image, 1);
    return false;
  }

  const uint8_t* marks = memory_.marks() + (image.address() - hart_.memory.base());
  unchecked_.assign(marks, marks + image.bytes());
  const Varied peer =
      is_copy ? TakeField(image, offsetof(DmaDescriptor, peer), sizeof(Peer)) : Varied{};
  command_axes_ = 0;
  double share = WidenSizes(image);
  const bool is_widened = command_axes_ != 0;
  CheckAddresses(image, is_widened, share);
  if (is_copy) {
    TakeField(image, offsetof(DmaDescriptor, fill), sizeof(uint32_t));
    VisitByCopy(image, peer);
  }
  for (size_t offset = image.timed_bytes(); offset < image.bytes(); offset += sizeof(uint32_t)) {
    TakeField(image, offset, sizeof(uint32_t));
  }
  for (size_t offset = 0; offset < image.bytes(); ++offset) {
    if (unchecked_[offset] != 0) RequireSameBytes(image.address() + offset, 1, "a descriptor");
  }
  shortcuts_.values_differ_along |= command_axes_;
  if (share < 1) state_.doubt.axes |= command_axes_;
  Weigh(image, share);
  return is_widened;
}

// Returns the smallest twin's share of the widened command. The mean would not do: one chip that
// ends early gets in the way of the others with what it sends next.
double Twins::WidenSizes(CommandImage& image) {
  double share = 1;
  const auto widen = [&](size_t offset, int bytes) {
    if (!memory_.HasCellIn(image.address() + offset, bytes)) return;
    const Varied size = TakeField(image, offset, bytes);
    if (size.spread == kSameOnAll) return;
    const Spread& spread = spreads_[size.spread];
    if (-static_cast<uint64_t>(spread.least) > size.value) RequireSame(size.spread, "a descriptor");
    const uint64_t largest = size.value + spread.most;
    image.Set(offset, bytes, largest);
    share *= static_cast<double>(size.value + spread.least) / largest;
  };
  if (image.kind() == kDmaCommand.kind) {
    widen(offsetof(DmaDescriptor, row_bytes), sizeof(uint64_t));
    for (int axis = 0; axis < kDmaAxes; ++axis) {
      widen(offsetof(DmaDescriptor, count) + axis * sizeof(uint32_t), sizeof(uint32_t));
    }
  } else if (image.kind() == kVectorCommand.kind) {
    for (int axis = 0; axis < kVectorAxes; ++axis) {
      widen(offsetof(VectorDescriptor, extent) + axis * sizeof(uint32_t), sizeof(uint32_t));
    }
  }
  return share;
}

void Twins::CheckAddresses(CommandImage& image, bool is_widened, double& share) {
  for (const AddressField& field : image.FindAddresses()) {
    const Varied address = TakeField(image, field.offset, field.bytes);
    if (address.spread == kSameOnAll || field.first == field.end) continue;
    const Spread& spread = spreads_[address.spread];
    const std::optional<MemorySpace> space = field.SpaceAt(address.value + spread.least, chip_);
    if (!space || space == MemorySpace::kScalar ||
        space != field.SpaceAt(address.value + spread.most, chip_)) {
      RequireSame(address.spread, "which memory a command uses");
    }
    if (is_widened) image.Set(field.offset, field.bytes, address.value + spread.least);
    const bool align_alike = spread.any_bits % chip_.hbm.row_bytes == 0;
    if (space == MemorySpace::kHbm && field.HasShortRows(chip_) && !align_alike) {
      // A row may touch one more burst or DRAM row on one twin than on another.
      share *= 1 - 1.0 / (2 + static_cast<double>(field.row_bytes) / chip_.hbm.row_bytes);
    }
  }
}

void Twins::Weigh(const CommandImage& image, double share) {
  const Clock& clock = place_.run->clock;
  Doubt::Resource resource = Doubt::kHbm;
  double cycles = 1;
  if (image.kind() == kDmaCommand.kind) {
    const auto copy = image.Read<DmaDescriptor>();
    if (copy.peer != kThisCore && place_.run->ChipOf(copy.peer) != place_.chip) {
      resource = Doubt::kLinks;
    }
    cycles =
        BytesIn(copy) / clock.BytesPerCycle(resource == Doubt::kLinks ? chip_.ici.link_gb_s
                                                                      : chip_.hbm.bandwidth_gb_s);
  } else if (image.kind() == kVectorCommand.kind) {
    const auto tile = image.Read<VectorDescriptor>();
    resource = Doubt::kVector;
    cycles = 1.0 * image.program_words() / (chip_.vector.lanes * chip_.vector.sublanes);
    for (int axis = 0; axis < std::min<int>(tile.rank, kVectorAxes); ++axis) {
      cycles *= tile.extent[axis];
    }
  } else if (image.kind() == kGatherCommand.kind || image.kind() == kScatterCommand.kind) {
    const auto copy = image.Read<IndexedCopyDescriptor>();
    cycles = 1.0 * copy.count * copy.row_bytes / clock.BytesPerCycle(chip_.hbm.bandwidth_gb_s);
  } else {
    return;
  }
  state_.doubt.work_cycles[resource] += cycles;
  state_.doubt.surplus_cycles[resource] += cycles * (1 - share);
}

}  // namespace tpuvp
