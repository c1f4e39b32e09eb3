tpuvp_add_library(tpuvp_tensors PUBLIC tpuvp_arch PRIVATE Boost::json)
