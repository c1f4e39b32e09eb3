#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tpuvp {

struct Key;

// The [compiler] table of a chip file. KeysOf describes each field.
struct CompilerConfig {
  std::string schedule;
  int64_t f32_matmul_passes = 0;
  std::string layer_type;
  int64_t stage_operand_mib = 0;
  int64_t kernel_vmem_mib = 0;
  int64_t min_tiles_kib = 0;
  int64_t stream_rows = 0;
  int64_t expert_rows = 0;
  bool overlap_kernels = false;
  bool overlap_f16 = false;
  bool overlap_units = false;
  bool fuse_reductions = false;
  bool pack_vectors = false;
  std::string collective_algorithm;
  std::string mesh_order;
};

std::vector<Key> KeysOf(CompilerConfig& config);

}  // namespace tpuvp
