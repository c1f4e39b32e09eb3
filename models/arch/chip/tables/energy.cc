#include "models/arch/chip/tables/energy.h"

#include "models/arch/chip/key.h"

namespace tpuvp {

std::vector<Key> KeysOf(EnergyConfig& config) {
  const auto mac = [&](ArrayFormat format) {
    return Key::Real{&config.mac_pj[IndexOf(format)], 0, 1000};
  };
  return {
      {"energy.logic_scale", Key::Real{&config.logic_scale, 0, 1000},
       "What the process multiplies the energy of logic and SRAM by; 1 at 7 nm"},
      {"energy.bf16_mac_pj", mac(ArrayFormat::kBf16), "A bf16 multiply and its add"},
      {"energy.fp8_mac_pj", mac(ArrayFormat::kFp8), "An fp8 multiply and its add"},
      {"energy.int8_mac_pj", mac(ArrayFormat::kInt8), "An int8 multiply and its add"},
      {"energy.int4_mac_pj", mac(ArrayFormat::kInt4), "An int4 multiply and its add"},
      {"energy.idle_cell_pj", Key::Real{&config.idle_cell_pj, 0, 1000},
       "A cell that a row passes through as padding"},
      {"energy.cim_mac_scale", Key::Real{&config.cim_mac_scale, 0, 1000},
       "What compute-in-memory multiplies those five by"},
      {"energy.cim_write_byte_pj", Key::Real{&config.cim_write_byte_pj, 0, 1000},
       "A byte of weights written into a compute-in-memory core"},
      {"energy.vector_op_pj", Key::Real{&config.vector_op_pj, 0, 1000},
       "One lane of a vector instruction"},
      {"energy.scalar_instruction_pj", Key::Real{&config.scalar_instruction_pj, 0, 1000},
       "A scalar instruction, with its fetch"},
      {"energy.sram_byte_pj", Key::Real{&config.sram_byte_pj, 0, 1000},
       "A byte to or from an SRAM of 1 MiB"},
      {"energy.sram_size_exponent", Key::Real{&config.sram_size_exponent, 0, 1},
       "That energy grows as the SRAM's size to this power"},
      {"energy.hbm_byte_pj", Key::Real{&config.hbm_byte_pj, 0, 1000},
       "A byte to or from off-chip memory"},
      {"energy.link_byte_pj", Key::Real{&config.link_byte_pj, 0, 1000}, "A byte over one ICI link"},
      {"energy.static_base_w", Key::Real{&config.static_base_w, 0, 1000},
       "Idle power of all that the next four leave out"},
      {"energy.static_cell_uw", Key::Real{&config.static_cell_uw, 0, 1000},
       "Idle power of an MXU cell"},
      {"energy.static_cim_bit_uw", Key::Real{&config.static_cim_bit_uw, 0, 1000},
       "Idle power of a compute-in-memory core, for each bit of SRAM"},
      {"energy.static_sram_mib_mw", Key::Real{&config.static_sram_mib_mw, 0, 1000},
       "Idle power of a MiB of SRAM"},
      {"energy.static_hbm_gb_s_mw", Key::Real{&config.static_hbm_gb_s_mw, 0, 1000},
       "Idle power of a GB/s of off-chip memory bandwidth"},
  };
}

}  // namespace tpuvp
