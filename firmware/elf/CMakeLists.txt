tpuvp_add_library(tpuvp_elf PUBLIC tpuvp_arch PRIVATE PkgConfig::elf PkgConfig::dw)
