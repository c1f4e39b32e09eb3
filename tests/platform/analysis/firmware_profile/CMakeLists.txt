tpuvp_add_tests(firmware_profile_test Boost::json)
add_dependencies(firmware_profile_test tpuvp)
