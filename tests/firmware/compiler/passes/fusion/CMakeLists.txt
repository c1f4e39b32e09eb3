tpuvp_add_tests(fusion_test tpuvp_compiler Boost::json)
add_dependencies(fusion_test tpuvp)
