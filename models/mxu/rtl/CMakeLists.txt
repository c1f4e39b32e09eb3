tpuvp_add_library(tpuvp_rtl PUBLIC tpuvp_mxu PRIVATE Boost::headers ${CMAKE_DL_LIBS})
# These are compiled on the user's machine, with what Verilator writes.
tpuvp_embed_files(tpuvp_rtl RtlShimFiles shim/*)
