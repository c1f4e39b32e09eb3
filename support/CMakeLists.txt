tpuvp_add_library(tpuvp_support
  PRIVATE tomlplusplus::tomlplusplus Boost::headers ${TPUVP_CSV_LIBRARY})
