#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

#include "models/arch/numerics/tensor.h"

namespace tpuvp {

// A tensor in a .safetensors file.
struct StoredTensor {
  std::string name;
  std::string file;
  std::string dtype;  // "BF16"
  Shape shape;
  uint64_t offset = 0;
  uint64_t bytes = 0;

  // These throw InputError. The first does so for a dtype that has no ElementType.
  ElementType type() const;
  // Consecutive elements.
  Tensor Read(int64_t first, int64_t count) const;
};

// By name, those of the files that the folder's model.safetensors.index.json lists, or else of all
// its .safetensors files. It reads only their headers. Throws InputError.
std::map<std::string, StoredTensor> ListSafetensors(const std::filesystem::path& folder);

}  // namespace tpuvp
