tpuvp_add_tests(sdk_test tpuvp_assembler tpuvp_elf tpuvp_sdk Boost::json)
add_dependencies(sdk_test tpuvp)
