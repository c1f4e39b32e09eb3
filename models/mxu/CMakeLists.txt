tpuvp_add_library(tpuvp_mxu PUBLIC tpuvp_common tpuvp_memory)
tpuvp_use_simd(tpuvp_mxu matmul.cc)
