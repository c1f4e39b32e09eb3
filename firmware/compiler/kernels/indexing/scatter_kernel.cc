#include <fmt/core.h>

#include <algorithm>

#include "firmware/compiler/ir/tile/walk.h"
#include "firmware/compiler/kernels/indexing/indexing_kernels.h"
#include "firmware/compiler/kernels/indexing/row_tiles.h"
#include "firmware/compiler/kernels/kernels.h"
#include "firmware/compiler/kernels/vector_commands.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler {
namespace {

using ScatterMethod = op::Scatter::Method;

// Slots that come to scalar memory at a time.
constexpr int64_t kMostSlotsAtATime = 2048;
// Narrower rows are not worth sharing between cores.
constexpr int64_t kSharedRowBytes = 1024;
constexpr int64_t kSlotBytes = 4;

// Planes and columns never meet, so the kernel takes them a tile at a time, and the cores share
// them. Within a tile, the updates go in order.
class ScatterWriter {
 public:
  ScatterWriter(const Node& node, Emitter& emitter)
      : node_(node),
        scatter_(*node.As<op::Scatter>()),
        emitter_(emitter),
        parts_(node.types.size()),
        planes_(node.types[0].shape[0]),
        positions_(node.types[0].shape[1]),
        columns_(node.types[0].shape[2]),
        updates_(Updates(0).shape()[1]),
        cores_(CoresFor(emitter.buffer(emitter.BufferOf(node.result())).space, emitter.machine())) {
    ChooseTile();
  }

  std::optional<Kernel> Write() {
    if (scatter_.method != ScatterMethod::kReplace && !WriteFusion()) return std::nullopt;
    Kernel kernel;
    kernel.sharing_cores = cores_;
    kernel.comment = fmt::format("scatter {} rows, {} at a time, in tiles of {}x{}", updates_,
                                 piece_, tile_planes_, tile_columns_);
    AddBuffers(kernel.body);
    const bool shares_planes = CeilDiv(planes_, tile_planes_) >= cores_;
    PieceLoop planes(emitter_, planes_, tile_planes_, shares_planes ? cores_ : 1);
    PieceLoop columns(emitter_, columns_, tile_columns_, shares_planes ? 1 : cores_);
    WriteTile({planes.start(), planes.extent(), columns.start(), columns.extent()}, columns.body());
    planes.body().push_back(columns.Finish());
    kernel.body.push_back(planes.Finish());
    return kernel;
  }

 private:
  struct Place {
    Expr plane, planes, column, columns;
  };

  Value Updates(size_t part) const { return node_.operands[parts_ + part]; }
  ElementType ElementOf(size_t part) const { return node_.types[part].element; }

  void ChooseTile() {
    int64_t element_bytes = 0;
    for (const TensorType& type : node_.types) element_bytes += BytesOf(type.element);
    // Slots have a half, updates a quarter, and indices the rest.
    const int64_t quarter_bytes = emitter_.machine().tile_room_bytes / 4;
    const int column_cores =
        planes_ == 1 && columns_ * element_bytes >= kSharedRowBytes ? cores_ : 1;
    if (scatter_.method == ScatterMethod::kReplace) {
      tile_columns_ = EvenPiece(columns_, columns_, column_cores);
      piece_ = EvenPiece(updates_, quarter_bytes / kSlotBytes, 1);
      return;
    }
    const bool in_groups = scatter_.method == ScatterMethod::kInGroups;
    slot_count_ = in_groups ? scatter_.group : positions_ + 1;
    const int64_t most_elements = (in_groups ? 1 : 2) * quarter_bytes / element_bytes / slot_count_;
    tile_columns_ = EvenPiece(columns_, most_elements, column_cores);
    if (in_groups) {
      piece_ = scatter_.group;
      return;
    }
    tile_planes_ = EvenPiece(planes_, most_elements / tile_columns_, cores_);
    const int64_t fitting = quarter_bytes / element_bytes / (tile_planes_ * tile_columns_);
    piece_ = EvenPiece(updates_, std::min(fitting, kMostSlotsAtATime), 1);
  }

  // One update, over the tile's planes and columns.
  bool WriteFusion() {
    fusion_.axes = {{tile_planes_}, {tile_columns_}};
    std::vector<int> arguments;
    for (size_t i = 0; i < 2 * parts_; ++i) arguments.push_back(AddInputTerm({}, fusion_));
    for (const int term : AddRegionTerms(node_.regions[0], arguments, fusion_)) {
      fusion_.outputs.push_back({{}, term});
    }
    // Parts are updated in place, one after another, so the first store must follow every load.
    for (size_t i = 0; parts_ > 1 && i < parts_; ++i) {
      int& first = fusion_.outputs[0].term;
      const int always = AddTerm({Term::Kind::kConstant, 1}, fusion_);
      first = AddLaneTerm("v.select", {always, first, arguments[i]}, fusion_);
    }
    return FitsOneCommand(fusion_);
  }

  void AddBuffers(Block& block) {
    if (scatter_.method != ScatterMethod::kWhole) {
      rows_ = NewTile("rows", {ElementType::kI32, {piece_}}, emitter_);
    }
    if (scatter_.method == ScatterMethod::kReplace) return;
    slot_numbers_ = {emitter_.NewBuffer("slot_numbers", MemorySpace::kScalar, piece_ * kSlotBytes),
                     0,
                     {kSlotBytes}};
    for (size_t part = 0; part < parts_; ++part) {
      const auto rows_of = [&](int64_t count) {
        return TensorType{ElementOf(part), {tile_planes_, count, tile_columns_}};
      };
      slots_.push_back(NewTile("slots", rows_of(slot_count_), emitter_));
      update_tiles_.push_back(NewTile("updates", rows_of(piece_), emitter_));
      if (scatter_.method == ScatterMethod::kWhole) {
        block.push_back(Zeros(Strided{slots_[part]}.From({0, positions_}), rows_of(1)));
      }
    }
  }

  void WriteTile(const Place& place, Block& block) {
    const std::vector<Expr> whole = {place.planes, positions_, place.columns};
    for (size_t part = 0; scatter_.method == ScatterMethod::kWhole && part < parts_; ++part) {
      Copy load{kLoadQueue, BytesOf(ElementOf(part)), whole, {}, 0, slots_[part]};
      if (!node_.operands[part].node->As<op::Undefined>()) load.source = Base(part, place);
      block.push_back({std::move(load)});
    }
    PieceLoop pieces(emitter_, updates_, piece_);
    WritePiece(place, pieces);
    block.push_back(pieces.Finish());
    for (size_t part = 0; scatter_.method == ScatterMethod::kWhole && part < parts_; ++part) {
      block.push_back(
          {Copy{kStoreQueue, BytesOf(ElementOf(part)), whole, slots_[part], 0, Base(part, place)}});
    }
  }

  void WritePiece(const Place& place, PieceLoop& pieces) {
    Block& block = pieces.body();
    const Expr& count = pieces.extent();
    const auto fetch = [&](int queue, Value list, const View& to) {
      block.push_back(
          {Copy{queue, kSlotBytes, {count}, WholeView(list, {pieces.start()}, emitter_), 0, to}});
    };
    const auto updates = [&](size_t part) {
      return WholeView(Updates(part), {place.plane, pieces.start(), place.column}, emitter_);
    };
    const auto by_rows = [&](IndexedCopy::Direction direction, size_t part, const View& list) {
      const View base = Base(part, place);
      const bool gathers = direction == IndexedCopy::Direction::kGather;
      block.push_back({IndexedCopy{direction,
                                   gathers ? kLoadQueue : kStoreQueue,
                                   {base.buffer, base.offset, {base.strides[1]}},
                                   positions_,
                                   {list.buffer, list.offset, {list.strides[1]}},
                                   count,
                                   place.columns * BytesOf(ElementOf(part)),
                                   rows_}});
    };
    if (scatter_.method != ScatterMethod::kWhole) fetch(kLoadQueue, node_.operands.back(), rows_);
    if (scatter_.method == ScatterMethod::kReplace) {
      for (size_t part = 0; part < parts_; ++part) {
        by_rows(IndexedCopy::Direction::kScatter, part, updates(part));
      }
      return;
    }
    const bool in_groups = scatter_.method == ScatterMethod::kInGroups;
    fetch(kScalarLoadQueue, node_.operands[2 * parts_], slot_numbers_);
    for (size_t part = 0; part < parts_; ++part) {
      block.push_back({Copy{kWeightQueue,
                            BytesOf(ElementOf(part)),
                            {place.planes, count, place.columns},
                            updates(part),
                            0,
                            update_tiles_[part]}});
      if (in_groups) by_rows(IndexedCopy::Direction::kGather, part, slots_[part]);
    }
    block.push_back(CombineEach(place, count));
    for (size_t part = 0; in_groups && part < parts_; ++part) {
      by_rows(IndexedCopy::Direction::kScatter, part, slots_[part]);
    }
  }

  // The vector unit keeps its commands in order, so updates of one slot need nothing more.
  Statement CombineEach(const Place& place, const Expr& count) {
    For loop{For::Kind::kSerial, emitter_.NewVariable(), 0, count, {}};
    const Variable slot = emitter_.NewVariable();
    loop.body.push_back({Load{slot, {slot_numbers_.buffer, Expr(loop.variable) * kSlotBytes, {}}}});
    const auto row_of = [](const View& tile, const Expr& row) {
      return View{tile.buffer, row * tile.strides[1], {tile.strides[0], tile.strides[2]}};
    };
    std::vector<Vector::Operand> operands(3 * parts_);
    for (size_t part = 0; part < parts_; ++part) {
      const ElementType type = ElementOf(part);
      operands[part] = Vector::Input(row_of(slots_[part], slot), type);
      operands[parts_ + part] = Vector::Input(row_of(update_tiles_[part], loop.variable), type);
      operands[2 * parts_ + part] = Vector::Output(row_of(slots_[part], slot), type);
    }
    Append(CommandsOf(fusion_, {0, 0}, {place.planes, place.columns}, operands, emitter_),
           loop.body);
    return {std::move(loop)};
  }

  View Base(size_t part, const Place& place) const {
    return WholeView(node_.result(part), {place.plane, 0, place.column}, emitter_);
  }

  const Node& node_;
  const op::Scatter& scatter_;
  Emitter& emitter_;
  const size_t parts_;
  const int64_t planes_, positions_, columns_, updates_;
  const int cores_;
  int64_t tile_planes_ = 1;
  int64_t tile_columns_ = 1;
  int64_t piece_ = 1;  // Of the updates.
  int64_t slot_count_ = 0;
  Fusion fusion_;
  View rows_;
  View slot_numbers_;
  // By part.
  std::vector<View> slots_;
  std::vector<View> update_tiles_;
};

}  // namespace

std::optional<Kernel> ScatterKernel(const Node& scatter, Emitter& emitter) {
  return ScatterWriter(scatter, emitter).Write();
}

}  // namespace tpuvp::compiler
