tpuvp_add_tests(rtl_test tpuvp_rtl tpuvp_rtl_generator Boost::json)
add_dependencies(rtl_test tpuvp)
