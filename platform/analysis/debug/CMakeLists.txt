tpuvp_add_library(tpuvp_debug PUBLIC tpuvp_system PRIVATE Boost::headers)
