tpuvp_add_tests(mutation_test tpuvp_run tpuvp_checks tpuvp_elf Boost::json)
