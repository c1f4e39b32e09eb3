tpuvp_add_library(tpuvp_mxu PUBLIC tpuvp_kernel tpuvp_memory)
tpuvp_use_simd(tpuvp_mxu matmul.cc)
