#include "models/arch/program/mesh.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "models/arch/numerics/nibbles.h"
#include "models/arch/program/tensor_access.h"
#include "support/input_error.h"
#include "support/strided_runs.h"

namespace tpuvp {

Mesh::Mesh(const Manifest& manifest, int chip_count)
    : axes_(manifest.mesh.begin(), manifest.mesh.end()), positions_(chip_count) {
  if (axes_.empty()) axes_ = {chip_count};
  if (*std::min_element(axes_.begin(), axes_.end()) < 1 ||
      (ElementCount(axes_) != chip_count && ElementCount(axes_) != 2 * chip_count)) {
    throw InputError(
        fmt::format("its mesh {} does not match the {} chips", ShapeText(axes_), chip_count));
  }
  std::iota(positions_.begin(), positions_.end(), 0);
  if (!manifest.placement.empty()) {
    std::vector<int> sorted = manifest.placement;
    std::sort(sorted.begin(), sorted.end());
    if (sorted != positions_) {
      throw InputError(
          fmt::format("its placement must list the positions 0 to {} once each", chip_count - 1));
    }
    positions_ = manifest.placement;
  }
  for (const TensorDeclaration& tensor : manifest.tensors) CheckSharding(tensor);
}

void Mesh::CheckSharding(const TensorDeclaration& tensor) const {
  const auto refuse = [&](const std::string& cause) {
    throw InputError(
        fmt::format("'{}', {}, {}", tensor.name, TypeText(tensor.type, tensor.shape), cause));
  };
  const size_t rank = tensor.shape.size();
  if (std::any_of(tensor.shape.begin(), tensor.shape.end(), [](auto size) { return size < 0; })) {
    refuse("has a negative size");
  }
  if (!tensor.strides.empty() && tensor.strides.size() != rank) refuse("needs a stride an axis");
  if (!tensor.sharding.empty() && tensor.sharding.size() != rank)
    refuse("needs a sharding an axis");
  if (tensor.form.packed_dimension && shards_per_chip() > 1)
    refuse("is packed, so it cannot have a shard for each core");
  std::set<int> used;
  for (size_t axis = 0; axis < tensor.sharding.size(); ++axis) {
    int64_t parts = 1;
    for (const int mesh_axis : tensor.sharding[axis]) {
      if (static_cast<size_t>(mesh_axis) >= axes_.size() || !used.insert(mesh_axis).second) {
        refuse(fmt::format("cannot be sharded over axis {} of the mesh {}", mesh_axis,
                           ShapeText(axes_)));
      }
      parts *= axes_[mesh_axis];
    }
    if (tensor.shape[axis] % parts != 0) {
      refuse(fmt::format("cannot be split evenly over {} chips along axis {}", parts, axis));
    }
  }
}

Shape Mesh::ShardShape(const TensorDeclaration& tensor) const {
  Shape shape = tensor.shape;
  for (size_t axis = 0; axis < tensor.sharding.size(); ++axis) {
    for (const int mesh_axis : tensor.sharding[axis]) shape[axis] /= axes_[mesh_axis];
  }
  return shape;
}

Shape Mesh::ShardStrides(const TensorDeclaration& tensor) const {
  return tensor.strides.empty() ? DenseStrides(ShardShape(tensor), BytesOf(tensor.type))
                                : tensor.strides;
}

TensorDeclaration Mesh::StoredShard(const TensorDeclaration& tensor) const {
  TensorDeclaration shard{tensor.role,        tensor.name,    tensor.type,
                          ShardShape(tensor), tensor.address, tensor.strides};
  if (const std::optional<int> dimension = tensor.form.packed_dimension) {
    shard.type = ElementType::kU8;
    shard.shape = PackedShape(shard.shape, *dimension);
  }
  return shard;
}

AddressRange Mesh::ShardRange(const TensorDeclaration& tensor) const {
  const auto [first, end] = FirstShardRange(tensor);
  return {first, first + (end - first) * shards_per_chip()};
}

AddressRange Mesh::FirstShardRange(const TensorDeclaration& declared) const {
  const TensorDeclaration tensor = StoredShard(declared);
  const Shape shape = ShardShape(tensor);
  if (ElementCount(shape) == 0) return {tensor.address, tensor.address};
  const Shape strides = ShardStrides(tensor);
  AddressRange range{tensor.address, tensor.address + BytesOf(tensor.type)};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    (strides[axis] < 0 ? range.first : range.end) +=
        (shape[axis] - 1) * static_cast<uint64_t>(strides[axis]);
  }
  return range;
}

std::vector<Mesh::Shard> Mesh::ShardsOf(const TensorDeclaration& tensor) const {
  const Shape shape = ShardShape(tensor);
  const Shape strides = DenseStrides(tensor.shape, BytesOf(tensor.type));
  const Shape mesh_strides = DenseStrides(axes_, 1);
  const auto [first, end] = FirstShardRange(tensor);
  const int cores = shards_per_chip();
  std::vector<Shard> shards;
  for (int index = 0; index < chip_count() * cores; ++index) {
    Shard& shard = shards.emplace_back(Shard{index / cores, 0, index % cores * (end - first)});
    const int position = positions_[shard.chip] * cores + index % cores;
    for (size_t axis = 0; axis < tensor.sharding.size(); ++axis) {
      int64_t part = 0;
      for (const int mesh_axis : tensor.sharding[axis])
        part = part * axes_[mesh_axis] + position / mesh_strides[mesh_axis] % axes_[mesh_axis];
      shard.offset += part * shape[axis] * strides[axis];
    }
  }
  return shards;
}

std::vector<Mesh::Shard> Mesh::DistinctShardsOf(const TensorDeclaration& tensor) const {
  std::vector<Shard> shards;
  std::set<int64_t> offsets;
  for (const Shard& shard : ShardsOf(tensor)) {
    if (offsets.insert(shard.offset).second) shards.push_back(shard);
  }
  return shards;
}

void Mesh::ForEachRunOfShard(const TensorDeclaration& tensor, const Shard& shard,
                             const RunVisitor& visit) const {
  const int element_bytes = BytesOf(tensor.type);
  ForEachRun(ShardShape(tensor), element_bytes, DenseStrides(tensor.shape, element_bytes),
             ShardStrides(tensor), [&](int64_t on_host, int64_t on_chip, int64_t bytes) {
               visit(shard.offset + on_host, tensor.address + shard.displacement + on_chip, bytes);
             });
}

void Mesh::Scatter(const TensorDeclaration& declared, const Tensor& whole,
                   ChipMemories& memories) const {
  TensorAccess access(declared, *this, memories);
  for (const Shard& shard : ShardsOf(declared)) {
    ForEachRunOfShard(declared, shard, [&](int64_t offset, uint64_t address, int64_t bytes) {
      access.Write(shard.chip, address, &whole.bytes[offset], bytes);
    });
  }
}

void Mesh::ScatterBlock(const TensorDeclaration& declared, const Shape& start, const Tensor& block,
                        ChipMemories& memories) const {
  TensorAccess access(declared, *this, memories);
  const int element_bytes = BytesOf(declared.type);
  const Shape shard = ShardShape(declared);
  const Shape whole_strides = DenseStrides(declared.shape, element_bytes);
  const Shape host_strides = DenseStrides(block.shape, element_bytes);
  const Shape chip_strides = ShardStrides(declared);
  for (const Shard& holder : ShardsOf(declared)) {
    Shape common;
    int64_t offset = 0;
    uint64_t address = declared.address + holder.displacement;
    for (size_t axis = 0; axis < shard.size(); ++axis) {
      const int64_t origin = holder.offset / whole_strides[axis] % declared.shape[axis];
      const int64_t first = std::max(origin, start[axis]);
      const int64_t end = std::min(origin + shard[axis], start[axis] + block.shape[axis]);
      common.push_back(std::max<int64_t>(end - first, 0));
      offset += (first - start[axis]) * host_strides[axis];
      address += (first - origin) * chip_strides[axis];
    }
    if (ElementCount(common) == 0) continue;
    ForEachRun(common, element_bytes, host_strides, chip_strides,
               [&](int64_t on_host, int64_t on_chip, int64_t bytes) {
                 access.Write(holder.chip, address + on_chip, &block.bytes[offset + on_host],
                              bytes);
               });
  }
}

std::vector<int> Mesh::FirstHolders(const TensorDeclaration& tensor) const {
  std::vector<int> chips;
  for (const Shard& shard : DistinctShardsOf(tensor)) {
    if (chips.empty() || chips.back() != shard.chip) chips.push_back(shard.chip);
  }
  return chips;
}

Tensor Mesh::Gather(const TensorDeclaration& declared, ChipMemories& memories) const {
  TensorAccess access(declared, *this, memories);
  Tensor whole(declared.type, declared.shape);
  for (const Shard& shard : DistinctShardsOf(declared)) {
    ForEachRunOfShard(declared, shard, [&](int64_t offset, uint64_t address, int64_t bytes) {
      access.Read(shard.chip, address, &whole.bytes[offset], bytes);
    });
  }
  return whole;
}

std::optional<Mesh::Disagreement> Mesh::CompareCopies(const TensorDeclaration& declared,
                                                      const Tensor& whole,
                                                      ChipMemories& memories) const {
  TensorAccess access(declared, *this, memories);
  const int element_bytes = BytesOf(declared.type);
  std::optional<Disagreement> first;
  std::vector<uint8_t> run;
  const std::vector<Shard> shards = ShardsOf(declared);
  for (size_t i = 1; i < shards.size() && !first; ++i) {
    const int chip = shards[i].chip;
    ForEachRunOfShard(declared, shards[i], [&](int64_t offset, uint64_t address, int64_t bytes) {
      run.resize(bytes);
      access.Read(chip, address, run.data(), bytes);
      const auto differing = std::mismatch(run.begin(), run.end(), &whole.bytes[offset]).first;
      if (first || differing == run.end()) return;
      const int64_t index = (differing - run.begin()) / element_bytes;
      first = {chip, offset / element_bytes + index,
               LoadElement(declared.type, &run[index * element_bytes])};
    });
  }
  return first;
}

}  // namespace tpuvp
