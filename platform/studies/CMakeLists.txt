tpuvp_add_library(tpuvp_studies PUBLIC tpuvp_arch Boost::json PRIVATE PkgConfig::nlopt Threads::Threads)
