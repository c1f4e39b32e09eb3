#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "firmware/compiler/frontends/mosaic/interpreter.h"

namespace tpuvp::compiler::mosaic {

// An operand or a result, as its BlockSpec has it.
struct Window {
  // All of it, in HBM.
  Ref array;
  bool is_output = false;
  // Where its blocks go. Without one, the kernel gets the array itself.
  std::optional<MemorySpace> space;
  Shape block;
  // Null if the block is the whole array.
  const Op* index_map = nullptr;
  // Only if the map gives elements and not blocks: how many stand before the array's first.
  std::optional<Shape> low_padding;
  int slots = 1;
  // An output whose blocks are loaded before the body gets them, as with RevisitMode.ANY.
  bool is_reloaded = false;
  // Whether this core stores its blocks.
  Expr is_stored = 1;
};

struct Grid {
  std::vector<Expr> bounds;
  // The one that two cores share.
  std::optional<size_t> split_dimension;
};

// The pipeline that Pallas puts around a kernel's body. Each step starts the copies of the next
// step's input blocks, waits for its own, runs the body, and starts the copies of the output blocks
// that it has finished. A block that stays the same is not copied again.
class GridPipeline {
 public:
  // It allocates the blocks. The index maps take `tables` after the grid's indices.
  GridPipeline(KernelWriter& writer, Interpreter& interpreter, std::vector<Window> windows,
               std::vector<Ref> tables);

  // The body takes the indices, the tables, a ref for each window and the scratch.
  void Write(const Grid& grid, const Op& body, const std::vector<Ref>& scratch);

 private:
  enum class Direction : uint8_t { kLoad, kStore };

  struct Stream {
    Window window;
    BufferId buffer = 0;
    // One for each slot.
    Expr first_semaphore;
    // The block of this step, and its slot.
    std::vector<Expr> index;
    Expr slot;
    // An input's copy for this step, or an output's last one, has yet to be waited for.
    Variable is_pending;
    // The block of the next step, and whether there is one that differs.
    std::vector<Expr> next_index;
    Expr changes;
  };

  void WriteSteps(const std::vector<Expr>& begin, const std::vector<Expr>& end, const Op& body,
                  const std::vector<Ref>& scratch);
  void Start(Stream& stream, const std::vector<Expr>& position);
  void SpoilUnwritten(const Op& body, const std::vector<Ref>& scratch);
  void LookAhead(const std::vector<Expr>& next_position, const Expr& has_next);
  void FetchNextBlocks(int slots);
  void StoreFinishedBlock(Stream& stream, const Expr& has_next);
  void Reload(const Stream& stream, const std::vector<Expr>& index);
  void Advance(Stream& stream);

  std::vector<Expr> IndexAt(const Window& window, const std::vector<Expr>& position);
  Ref SlotOf(const Stream& stream, const Expr& slot) const;
  // To or from the slot, as far as the block lies inside the array.
  void CopyBlock(const Stream& stream, const std::vector<Expr>& index, const Expr& slot,
                 Direction direction);
  // Runs `write` at an origin that is named after the stream.
  void AtOriginOf(const Stream& stream, const std::function<void()>& write);

  KernelWriter& writer_;
  Interpreter& interpreter_;
  std::vector<Stream> streams_;
  std::vector<Ref> tables_;
};

}  // namespace tpuvp::compiler::mosaic
