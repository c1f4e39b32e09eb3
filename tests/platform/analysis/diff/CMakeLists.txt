tpuvp_add_tests(diff_test)
add_dependencies(diff_test tpuvp)
