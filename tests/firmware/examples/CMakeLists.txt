tpuvp_add_tests(examples_test Boost::json)
add_dependencies(examples_test tpuvp)
