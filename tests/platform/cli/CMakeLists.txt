tpuvp_add_tests(cli_test tpuvp_tensors Boost::json)
add_dependencies(cli_test tpuvp)
