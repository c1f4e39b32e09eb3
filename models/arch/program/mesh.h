#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "models/arch/numerics/tensor.h"
#include "models/arch/program/manifest.h"

namespace tpuvp {

// The host's way into the chips' memories.
class ChipMemories {
 public:
  virtual ~ChipMemories() = default;
  virtual void Write(int chip, uint64_t address, const uint8_t* data, uint64_t bytes) = 0;
  virtual void Read(int chip, uint64_t address, uint8_t* data, uint64_t bytes) = 0;
};

// Which part of a whole tensor each chip holds, and the copying of those parts. A mesh with two
// positions for each chip gives each core a shard, and core 1's follows core 0's in memory.
class Mesh {
 public:
  // Throws InputError, without a file, unless the manifest's mesh, placement and shardings all suit
  // that many chips.
  Mesh(const Manifest& manifest, int chip_count);

  int chip_count() const { return static_cast<int>(positions_.size()); }
  int shard_count() const { return static_cast<int>(ElementCount(axes_)); }
  int shards_per_chip() const { return shard_count() / chip_count(); }

  // What each shard holds, as a plain tensor: a packed one is its bytes.
  TensorDeclaration StoredShard(const TensorDeclaration& tensor) const;

  Shape ShardShape(const TensorDeclaration& tensor) const;
  // In a chip's memory, in bytes, unless the tensor is packed.
  Shape ShardStrides(const TensorDeclaration& tensor) const;
  // From the lowest byte of a chip's shards to the highest.
  AddressRange ShardRange(const TensorDeclaration& tensor) const;

  // The first chip that holds each part.
  std::vector<int> FirstHolders(const TensorDeclaration& tensor) const;

  void Scatter(const TensorDeclaration& declared, const Tensor& whole,
               ChipMemories& memories) const;
  // Only a box of the whole, whose first element has the coordinates `start`.
  void ScatterBlock(const TensorDeclaration& declared, const Shape& start, const Tensor& block,
                    ChipMemories& memories) const;
  // Takes each part from the first chip that holds it.
  Tensor Gather(const TensorDeclaration& declared, ChipMemories& memories) const;

  // An element of which a chip's copy differs from that in `whole`.
  struct Disagreement {
    int chip;
    int64_t index;
    Number value;
  };
  std::optional<Disagreement> CompareCopies(const TensorDeclaration& declared, const Tensor& whole,
                                            ChipMemories& memories) const;

 private:
  struct Shard {
    int chip;
    // Where it starts in the whole tensor, in bytes, and how far it lies from the chip's first.
    int64_t offset;
    uint64_t displacement;
  };
  using RunVisitor = std::function<void(int64_t offset, uint64_t address, int64_t bytes)>;

  void CheckSharding(const TensorDeclaration& tensor) const;
  AddressRange FirstShardRange(const TensorDeclaration& tensor) const;
  // In the order of chips, then of cores.
  std::vector<Shard> ShardsOf(const TensorDeclaration& tensor) const;
  // The first that holds each part.
  std::vector<Shard> DistinctShardsOf(const TensorDeclaration& tensor) const;
  void ForEachRunOfShard(const TensorDeclaration& tensor, const Shard& shard,
                         const RunVisitor& visit) const;

  Shape axes_;
  std::vector<int> positions_;  // By chip.
};

}  // namespace tpuvp
