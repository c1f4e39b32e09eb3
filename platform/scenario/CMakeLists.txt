tpuvp_add_library(tpuvp_scenario PUBLIC tpuvp_io PRIVATE tomlplusplus::tomlplusplus)
