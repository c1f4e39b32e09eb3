#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "firmware/compiler/kernels/emitter.h"
#include "firmware/compiler/kernels/halo.h"
#include "firmware/compiler/kernels/tile_grid.h"

namespace tpuvp::compiler {

// The double-buffered loop of a kernel. In each iteration, stage s works on the tile that stage
// s - 1 had in the iteration before.
class Pipeline {
 public:
  // In the order in which an iteration issues them: the MXUs' many commands hold the core up
  // longest.
  enum class Unit : uint8_t { kWeightLoad, kLoad, kStore, kVector, kMxu };

  struct Tile {
    Expr number;
    std::vector<Expr> start;
    std::vector<Expr> extent;
  };

  // VMEM for the tiles of one operand.
  struct Ring {
    BufferId buffer;
    Layout layout;
    ElementType type;
    bool has_two_slots;
  };

  // `cores` share the tiles, but never part a run of `chain` of them.
  Pipeline(Emitter& emitter, TileGrid grid, int cores, int64_t chain);

  const Tile& TileAt(int stage);

  // One slot does if no iteration has one stage write the ring and another read it.
  Ring NewRing(std::string name, const Layout& layout, ElementType type,
               bool between_stages = true);
  View SlotAt(const Ring& ring, int stage);

  // Whether an operand with these axes has a new tile at this stage.
  Expr Changes(const Layout& layout, int stage);

  // Where `stage` finds its tile of a tensor, which the stage before loads.
  View Load(const Strided& tensor, const Layout& layout, int stage);
  View Load(const Halo& halo, int stage);
  // The same as a dense tile, which the stage before unfolds from the halo within VMEM.
  View Unfold(const Halo& halo, const Layout& layout, int stage);
  // `stage` stores its tile of a tensor from a ring, if the condition holds.
  void Store(const Ring& ring, const Strided& tensor, int stage, const Expr& condition);
  // A tensor's tile as an operand of the vector unit: in place if it is in VMEM.
  Vector::Operand Read(const Strided& tensor, int stage);
  // The condition must hold only at the end of a chain.
  Vector::Operand Write(const Strided& tensor, int stage, const Expr& condition);

  void Add(int stage, Unit unit, const Expr& condition, Block commands);
  Block Finish();

 private:
  struct Stage {
    Tile tile;
    Block assignments;
  };

  bool loops() const { return tiles_per_core_ > 1; }
  Stage& StageAt(int stage);
  // For tiles of any size.
  Ring AddRing(std::string name, const Layout& layout, ElementType type, int64_t tile_bytes,
               bool between_stages);
  // On the queue that suits the copy's source.
  void AddLoad(Copy copy, const Layout& layout, int stage);
  Copy TileCopy(int queue, const Layout& layout, ElementType type, int stage, View from, View to);

  Emitter& emitter_;
  TileGrid grid_;
  int cores_;
  int64_t chain_;
  int64_t tiles_per_core_;
  Block preamble_;
  Expr begin_;
  Expr end_;
  Variable iteration_;
  std::map<int, Stage> stages_;
  std::map<std::pair<Unit, int>, Block> work_;
};

}  // namespace tpuvp::compiler
