tpuvp_add_tests(waves_test tpuvp_wave_reader Boost::json)
add_dependencies(waves_test tpuvp)
