tpuvp_add_library(tpuvp_run PUBLIC tpuvp_scenario tpuvp_system
                  PRIVATE tpuvp_assembler tpuvp_compiler tpuvp_elf tpuvp_fast tpuvp_recording tpuvp_sdk)
