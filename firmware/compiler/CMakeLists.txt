tpuvp_add_library(tpuvp_compiler PUBLIC tpuvp_arch PRIVATE tpuvp_assembler tpuvp_elf Boost::json)
