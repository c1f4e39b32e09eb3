find_package(cereal REQUIRED)
tpuvp_add_library(tpuvp_fast PUBLIC tpuvp_system PRIVATE cereal::cereal)
