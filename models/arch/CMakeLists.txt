tpuvp_add_library(tpuvp_arch FOLDERS config PRIVATE tomlplusplus::tomlplusplus)
