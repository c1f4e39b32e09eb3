#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "models/arch/isa/memory_map.h"
#include "models/arch/numerics/element_type.h"

namespace tpuvp {

inline constexpr uint32_t kIsaVersion = 1;
inline constexpr int kMaxTensorRank = 16;

enum class TensorRole : uint8_t { kArgument, kResult, kDump };

// How a tensor's elements differ from an array of its type.
struct TensorForm {
  // Of 4-bit elements that are packed, as nibbles.h describes. The tensor then has no strides.
  std::optional<int> packed_dimension;
  // The last dimension holds a real and an imaginary part, each an f32.
  bool is_complex = false;
};

// A tensor that the host writes before the launch or reads after the exit.
struct TensorDeclaration {
  TensorRole role = TensorRole::kArgument;
  std::string name;
  ElementType type = ElementType::kF32;
  // Of the whole tensor, before sharding.
  std::vector<int64_t> shape;
  // Where each chip holds its shard. A result may lie where an argument did.
  uint64_t address = 0;
  // Of the shard, in bytes. Empty for dense row-major.
  std::vector<int64_t> strides;
  // For each dimension, the mesh axes that split it, major first. Empty if every chip has all of
  // it.
  std::vector<std::vector<int>> sharding;
  // If not 0, an argument's values index a table of this many entries, such as a vocabulary.
  int64_t index_limit = 0;
  TensorForm form;
};

// A named part of the program. Commands belong to the region whose id is in the `region` CSR when
// they issue. Id 0 is no region.
struct RegionDeclaration {
  uint64_t id = 0;
  std::string name;    // "encoder/attention", or a layer table's layer
  std::string kind;    // "dot_general", "all_reduce", "layer"
  std::string source;  // "model.py:12"
  std::string detail;  // Tiles, a collective's algorithm
  std::string shapes;  // "bf16[8, 512], bf16[512, 64] -> f32[8, 64]"
  // Of one chip, over the whole run: each element of its operands and results in HBM, once for each
  // time that it runs. And the part of those that only pass from one operation to another.
  std::optional<int64_t> needed_bytes;
  int64_t spilled_bytes = 0;
};

// Such as "all_reduce".
bool IsCollectiveKind(std::string_view kind);

// Something that a memory of one chip or core holds when it is fullest.
struct MemoryHolder {
  MemorySpace space = MemorySpace::kHbm;
  std::string kind;  // "arguments", "tiles"
  std::string name;  // Of a tensor or a region. Empty for the rest of its kind.
  int64_t bytes = 0;
};

// Sums the holders of one memory by kind and name. Only the largest few keep their names.
std::vector<MemoryHolder> LargestFirst(const std::vector<MemoryHolder>& holders);

// A chip key that must have this value, since the program was built around it.
struct Requirement {
  std::string key;
  std::string value;
};

struct AddressRange {
  uint64_t first = 0;
  uint64_t end = 0;  // One past the last byte.
};

// What a timing-only run must keep of the tensor memories, since it steers the scalar core.
struct Steering {
  std::vector<AddressRange> ranges;
  // What their copies bring to scalar memory only picks addresses, and 0 is among its values.
  std::vector<uint64_t> index_regions;
};

// What an ELF's notes say about its program. A stock ELF has none, and every field is then empty.
struct Manifest {
  std::vector<TensorDeclaration> tensors;
  std::vector<RegionDeclaration> regions;
  std::vector<Requirement> requirements;
  // The torus it was built for; empty for any.
  std::vector<int> topology;
  // The axes that shardings refer to. Mesh positions are numbered row-major. Empty for one axis of
  // all chips.
  std::vector<int> mesh;
  // The mesh position of each chip. Empty if it is the chip's own number.
  std::vector<int> placement;
  // What every run tells its user, such as that f32 operands are rounded to bf16.
  std::vector<std::string> notices;
  // If not empty, why the program cannot run timing-only.
  std::string needs_values;
  // Without it, a timing-only run keeps what is small.
  std::optional<Steering> steering;
  std::vector<MemoryHolder> memory;

  std::set<uint64_t> CollectiveRegions() const;
};

}  // namespace tpuvp
