tpuvp_add_tests(fast_test Boost::json)
add_dependencies(fast_test tpuvp)
