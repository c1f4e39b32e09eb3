tpuvp_add_tests(generations_test Boost::json)
add_dependencies(generations_test tpuvp)
