tpuvp_add_tests(passes_test tpuvp_compiler tpuvp_tensors Boost::json)
add_dependencies(passes_test tpuvp)
