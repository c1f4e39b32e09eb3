#pragma once

#include <array>
#include <vector>

#include "models/arch/numerics/array_format.h"

namespace tpuvp {

struct Key;

// The [energy] table of a chip file. KeysOf describes each field.
struct EnergyConfig {
  double logic_scale = 0;
  std::array<double, kArrayFormats> mac_pj{};  // By ArrayFormat.
  double idle_cell_pj = 0;
  double cim_mac_scale = 0;
  double cim_write_byte_pj = 0;
  double vector_op_pj = 0;
  double scalar_instruction_pj = 0;
  double sram_byte_pj = 0;
  double sram_size_exponent = 0;
  double hbm_byte_pj = 0;
  double link_byte_pj = 0;
  double static_base_w = 0;
  double static_cell_uw = 0;
  double static_cim_bit_uw = 0;
  double static_sram_mib_mw = 0;
  double static_hbm_gb_s_mw = 0;
};

std::vector<Key> KeysOf(EnergyConfig& config);

}  // namespace tpuvp
