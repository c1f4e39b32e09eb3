tpuvp_add_tests(studies_test tpuvp_arch)
add_dependencies(studies_test tpuvp)
