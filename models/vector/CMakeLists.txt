tpuvp_add_library(tpuvp_vector PUBLIC tpuvp_kernel tpuvp_memory)
tpuvp_use_simd(tpuvp_vector kernels.cc)
