tpuvp_add_tests(arch_test tpuvp_arch)
