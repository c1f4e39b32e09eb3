tpuvp_add_library(tpuvp_base PRIVATE tomlplusplus::tomlplusplus Boost::headers ${TPUVP_CSV_LIBRARY})
