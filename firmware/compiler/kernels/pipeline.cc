#include "firmware/compiler/kernels/pipeline.h"

#include <algorithm>

#include "firmware/compiler/ir/tile/walk.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler {

Pipeline::Pipeline(Emitter& emitter, TileGrid grid, int cores, int64_t chain)
    : emitter_(emitter),
      grid_(std::move(grid)),
      cores_(cores),
      chain_(chain),
      tiles_per_core_(CeilDiv(grid_.Tiles() / chain, cores) * chain),
      iteration_(emitter.NewVariable()) {
  const bool one_core_does_all = tiles_per_core_ == grid_.Tiles();
  begin_ = one_core_does_all ? 0 : emitter.Keep(Expr(kCoreIndex) * tiles_per_core_, preamble_);
  end_ = begin_ + tiles_per_core_;
  if (!one_core_does_all && tiles_per_core_ * cores != grid_.Tiles())
    end_ = Min(end_, grid_.Tiles());
  if (loops()) end_ = emitter.Keep(end_, preamble_);
}

Pipeline::Stage& Pipeline::StageAt(int stage) {
  const auto [entry, is_new] = stages_.try_emplace(loops() ? stage : 0);
  auto& [tile, assignments] = entry->second;
  if (!is_new) return entry->second;
  tile.number = loops() ? Expr(iteration_) - stage : begin_;
  tile.start.resize(grid_.extents.size());
  tile.extent.assign(grid_.tile.begin(), grid_.tile.end());
  int64_t inner_tiles = 1;
  for (const int axis : grid_.order) {
    const int64_t count = grid_.TilesAlong(axis);
    if (count == 1) continue;
    Expr place = tile.number / inner_tiles;
    inner_tiles *= count;
    if (inner_tiles < grid_.Tiles()) place = place % count;
    tile.start[axis] = emitter_.Keep(place * grid_.tile[axis], assignments);
    if (grid_.extents[axis] % grid_.tile[axis] != 0) {
      tile.extent[axis] = Min(grid_.extents[axis] - tile.start[axis], grid_.tile[axis]);
    }
  }
  return entry->second;
}

const Pipeline::Tile& Pipeline::TileAt(int stage) { return StageAt(stage).tile; }

Pipeline::Ring Pipeline::NewRing(std::string name, const Layout& layout, ElementType type,
                                 bool between_stages) {
  return AddRing(std::move(name), layout, type, grid_.TileBytes(layout, type), between_stages);
}

Pipeline::Ring Pipeline::AddRing(std::string name, const Layout& layout, ElementType type,
                                 int64_t tile_bytes, bool between_stages) {
  const bool has_two_slots = between_stages && loops() && grid_.Period(layout) < grid_.Tiles();
  const int64_t bytes = has_two_slots ? grid_.RingBytes(layout, tile_bytes) : tile_bytes;
  return {emitter_.NewBuffer(std::move(name), MemorySpace::kVmem, bytes), layout, type,
          has_two_slots};
}

View Pipeline::SlotAt(const Ring& ring, int stage) {
  View view{ring.buffer, 0, grid_.DenseStrides(ring.layout, ring.type)};
  const int64_t period = grid_.Period(ring.layout);
  if (ring.has_two_slots) {
    view.offset = ((TileAt(stage).number / period) & 1) * (emitter_.buffer(ring.buffer).bytes / 2);
  }
  return view;
}

Copy Pipeline::TileCopy(int queue, const Layout& layout, ElementType type, int stage, View from,
                        View to) {
  Copy copy{
      queue, BytesOf(type), {}, View{from.buffer, from.offset}, 0, View{to.buffer, to.offset}};
  for (const int axis : grid_.TiledAxes(layout)) {
    copy.extents.push_back(TileAt(stage).extent[axis]);
    copy.source->strides.push_back(from.strides[axis]);
    copy.destination.strides.push_back(to.strides[axis]);
  }
  return copy;
}

Expr Pipeline::Changes(const Layout& layout, int stage) {
  const int64_t period = grid_.Period(layout);
  if (!loops() || period == 1) return 1;
  const Expr number = TileAt(stage).number;
  return Equal(number, begin_) | (period < grid_.Tiles() ? Not(number % period) : 0);
}

void Pipeline::AddLoad(Copy copy, const Layout& layout, int stage) {
  const bool is_weight =
      emitter_.buffer(copy.source->buffer).live_at_start && !emitter_.is_prefetching();
  copy.dma_queue = is_weight ? kWeightQueue : kLoadQueue;
  Add(stage, is_weight ? Unit::kWeightLoad : Unit::kLoad, Changes(layout, stage),
      {{std::move(copy)}});
}

View Pipeline::Load(const Strided& tensor, const Layout& layout, int stage) {
  const Ring ring =
      NewRing(emitter_.buffer(tensor.view.buffer).name + "_tile", layout, tensor.type);
  AddLoad(TileCopy(kLoadQueue, layout, tensor.type, stage - 1, tensor.From(TileAt(stage - 1).start),
                   SlotAt(ring, stage - 1)),
          layout, stage - 1);
  return SlotAt(ring, stage);
}

View Pipeline::Load(const Halo& halo, int stage) {
  const Strided& tensor = halo.tensor();
  const Ring ring = AddRing(emitter_.buffer(tensor.view.buffer).name + "_halo", halo.Axes(),
                            tensor.type, halo.TileBytes(grid_.tile), /*between_stages=*/true);
  const Tile& tile = TileAt(stage - 1);
  AddLoad(halo.CopyTo(SlotAt(ring, stage - 1), grid_.tile, tile.start, tile.extent), ring.layout,
          stage - 1);
  View slot = SlotAt(ring, stage);
  slot.strides = halo.InVmem(grid_.tile).view.strides;
  return slot;
}

View Pipeline::Unfold(const Halo& halo, const Layout& layout, int stage) {
  const View box = Load(halo, stage - 1);
  const Ring ring = NewRing("unfolded", layout, halo.tensor().type);
  Add(stage - 1, Unit::kLoad, Changes(layout, stage - 1),
      {{TileCopy(kUnfoldQueue, layout, ring.type, stage - 1, box, SlotAt(ring, stage - 1))}});
  return SlotAt(ring, stage);
}

void Pipeline::Store(const Ring& ring, const Strided& tensor, int stage, const Expr& condition) {
  Add(stage, Unit::kStore, condition,
      {{TileCopy(kStoreQueue, ring.layout, ring.type, stage, SlotAt(ring, stage),
                 tensor.From(TileAt(stage).start))}});
}

Vector::Operand Pipeline::Read(const Strided& tensor, int stage) {
  if (const std::optional<Halo> halo = Halo::IfNeeded(tensor, grid_.extents))
    return Vector::Input(Load(*halo, stage), tensor.type);
  const bool in_place = tensor.space == MemorySpace::kVmem;
  return Vector::Input(
      in_place ? tensor.From(TileAt(stage).start) : Load(tensor, tensor.MinorFirst(), stage),
      tensor.type);
}

Vector::Operand Pipeline::Write(const Strided& tensor, int stage, const Expr& condition) {
  if (tensor.space == MemorySpace::kVmem)
    return Vector::Output(tensor.From(TileAt(stage).start), tensor.type);
  const Ring ring = NewRing(emitter_.buffer(tensor.view.buffer).name + "_tile", tensor.MinorFirst(),
                            tensor.type, chain_ == 1);
  Store(ring, tensor, stage + 1, condition);
  return Vector::Output(SlotAt(ring, stage), tensor.type);
}

void Pipeline::Add(int stage, Unit unit, const Expr& condition, Block commands) {
  AppendIf(condition, std::move(commands), work_[{unit, stage}]);
}

Block Pipeline::Finish() {
  std::vector<std::pair<int, Block>> parts;
  for (auto& [key, commands] : work_) parts.emplace_back(key.second, std::move(commands));
  const auto earlier = [](const auto& a, const auto& b) { return a.first < b.first; };
  Block body = std::move(preamble_);
  if (loops()) {
    const int first = std::min_element(parts.begin(), parts.end(), earlier)->first;
    const int last = std::max_element(parts.begin(), parts.end(), earlier)->first;
    For loop{For::Kind::kPipelined, iteration_, begin_ + first, end_ + last, {}};
    for (auto& [stage, commands] : parts) {
      const Expr number = TileAt(stage).number;
      Block guarded = StageAt(stage).assignments;
      Append(std::move(commands), guarded);
      const Expr started = stage == first ? 1 : Not(Less(number, begin_));
      const Expr unfinished = stage == last ? 1 : Less(number, end_);
      loop.body.push_back({If{started & unfinished, std::move(guarded), {}}});
    }
    body.push_back({std::move(loop)});
  } else {
    std::stable_sort(parts.begin(), parts.end(), earlier);
    Append(StageAt(0).assignments, body);
    for (auto& [stage, commands] : parts) Append(std::move(commands), body);
  }
  if (cores_ == 1 || tiles_per_core_ < grid_.Tiles()) return body;
  return {{If{Not(kCoreIndex), std::move(body), {}}}};
}

}  // namespace tpuvp::compiler
