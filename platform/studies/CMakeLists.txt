tpuvp_add_library(tpuvp_studies
  PUBLIC tpuvp_arch Boost::json
  PRIVATE Boost::filesystem PkgConfig::nlopt Threads::Threads)
# Starting processes takes no time, but optimising Boost's templates does.
set_property(SOURCE runner.cc PROPERTY COMPILE_OPTIONS -O0)
