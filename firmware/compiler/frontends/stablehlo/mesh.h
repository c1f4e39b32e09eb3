#pragma once

#include <string_view>
#include <vector>

#include "firmware/compiler/frontends/stablehlo/syntax.h"
#include "firmware/compiler/frontends/tensor/tensor.h"

namespace tpuvp::compiler::stablehlo {

inline constexpr const char* kNeedsPartitioning =
    "the program still needs automatic partitioning; export it with tpuvp.export from the Python "
    "package, or put all of it inside one jax.shard_map over every mesh axis";

// As TensorDeclaration::sharding, without axes of size 1.
using Sharding = std::vector<std::vector<int>>;

// The axes and device_ids of the module's sdy.mesh of that name, or null.
const Attribute* FindMesh(const Module& module, std::string_view name);

// The named axes that a program's chips lie on: the first sdy.mesh that a sharding uses.
class Mesh {
 public:
  Mesh(const Module& module, GraphBuilder& builder) : module_(module), builder_(builder) {}

  // Reads <@mesh, [{"x"}, {}]>.
  Sharding Read(const Attribute& sharding, int rank);
  // Reads the in_shardings or out_shardings of a manual computation.
  std::vector<Sharding> ReadList(const Attribute& list, const std::vector<TensorType>& types);
  // Each chip must have a program of its own along every axis.
  void RequireManual(const Attribute& manual_axes) const;
  // Every chip has its own position of the first dimension.
  Sharding OverAllChips(int rank) const;

  TensorType ShardType(TensorType whole, const Sharding& sharding) const;
  TensorType WholeType(TensorType shard, const Sharding& sharding) const;
  // This chip's part of a tensor that all chips have.
  Tensor ShardOf(const Tensor& whole, const Sharding& sharding) const;

 private:
  void Use(std::string_view name);
  int64_t Parts(const std::vector<int>& axes) const;
  const std::vector<int>& sizes() const { return builder_.manifest().mesh; }

  const Module& module_;
  GraphBuilder& builder_;
  std::vector<std::string_view> names_;
};

}  // namespace tpuvp::compiler::stablehlo
