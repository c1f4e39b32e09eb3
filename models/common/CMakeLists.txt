tpuvp_add_library(tpuvp_common PUBLIC tpuvp_arch tpuvp_traces PkgConfig::systemc)
