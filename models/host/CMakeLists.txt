tpuvp_add_library(tpuvp_host PUBLIC tpuvp_dma PRIVATE tpuvp_scalar)
