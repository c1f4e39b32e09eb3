tpuvp_add_tests(dma_test tpuvp_dma)
