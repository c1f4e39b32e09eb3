#pragma once

#include "models/arch/program/mesh.h"

namespace tpuvp {

// The chips' memories as the host sees one tensor in them: if it is packed, with a byte for each
// element, at the addresses that Mesh::ShardStrides gives.
class TensorAccess : public ChipMemories {
 public:
  TensorAccess(const TensorDeclaration& tensor, const Mesh& mesh, ChipMemories& memories)
      : tensor_(tensor), shard_(mesh.ShardShape(tensor)), memories_(memories) {}

  void Write(int chip, uint64_t address, const uint8_t* data, uint64_t bytes) override;
  void Read(int chip, uint64_t address, uint8_t* data, uint64_t bytes) override;

 private:
  const TensorDeclaration& tensor_;
  Shape shard_;
  ChipMemories& memories_;
};

}  // namespace tpuvp
