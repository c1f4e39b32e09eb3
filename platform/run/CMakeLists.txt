tpuvp_add_library(tpuvp_run PUBLIC tpuvp_scenario tpuvp_system
                  PRIVATE tpuvp_assembler tpuvp_compiler tpuvp_debug tpuvp_elf tpuvp_sdk tpuvp_profile tpuvp_report
                          tpuvp_firmware_profile tpuvp_waves)
