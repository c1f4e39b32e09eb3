tpuvp_add_tests(passes_test tpuvp_compiler Boost::json)
add_dependencies(passes_test tpuvp)
