tpuvp_add_library(tpuvp_support
  PUBLIC Threads::Threads
  PRIVATE tomlplusplus::tomlplusplus Boost::headers PkgConfig::zlib ${TPUVP_CSV_LIBRARY})
