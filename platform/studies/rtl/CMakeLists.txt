tpuvp_add_library(tpuvp_rtl_generator PUBLIC tpuvp_arch)
tpuvp_embed_files(tpuvp_rtl_generator SystemVerilogFiles sv/*.sv)
