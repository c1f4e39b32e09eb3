tpuvp_add_tests(profile_test Boost::json)
add_dependencies(profile_test tpuvp)
