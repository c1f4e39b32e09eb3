#pragma once

#include <vector>

namespace tpuvp {

struct Key;

// The [energy] table of a chip file. KeysOf describes each field.
struct EnergyConfig {
  double logic_scale = 0;
  double bf16_mac_pj = 0;
  double int8_mac_pj = 0;
  double idle_cell_pj = 0;
  double vector_op_pj = 0;
  double scalar_instruction_pj = 0;
  double sram_byte_pj = 0;
  double sram_size_exponent = 0;
  double hbm_byte_pj = 0;
  double link_byte_pj = 0;
  double static_base_w = 0;
  double static_cell_uw = 0;
  double static_sram_mib_mw = 0;
  double static_hbm_gb_s_mw = 0;
};

std::vector<Key> KeysOf(EnergyConfig& config);

}  // namespace tpuvp
