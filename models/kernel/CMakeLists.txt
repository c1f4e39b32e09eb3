tpuvp_add_library(tpuvp_kernel PUBLIC tpuvp_arch tpuvp_traces PkgConfig::systemc)
