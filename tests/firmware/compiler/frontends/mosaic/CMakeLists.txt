tpuvp_add_tests(mosaic_test Boost::json)
add_dependencies(mosaic_test tpuvp)
