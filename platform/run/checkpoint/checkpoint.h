#pragma once

#include <map>
#include <string>
#include <vector>

#include "models/arch/program/mesh.h"
#include "platform/run/checkpoint/stored_matrix.h"
#include "platform/run/scenario/scenario.h"

namespace tpuvp {

// A folder of safetensors, as the weights of the transformer that a scenario runs.
class Checkpoint {
 public:
  // Reads no values yet. Throws InputError, which names any tensor that is missing or misshapen.
  Checkpoint(const Scenario& scenario, int shard_count);

  const std::string& folder() const { return folder_; }
  bool Has(const std::string& argument) const { return WeightOf(argument) != nullptr; }
  // It holds one matrix at a time. Throws InputError.
  void Load(const TensorDeclaration& argument, const Mesh& mesh, ChipMemories& memories) const;

 private:
  const CheckpointWeight* WeightOf(const std::string& argument) const;

  std::string folder_;
  std::vector<CheckpointWeight> weights_;
  std::map<std::string, StoredTensor> tensors_;
};

}  // namespace tpuvp
