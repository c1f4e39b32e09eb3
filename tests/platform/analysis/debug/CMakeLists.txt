tpuvp_add_tests(debug_test tpuvp_debug Boost::json)
add_dependencies(debug_test tpuvp)
