tpuvp_add_tests(mutation_test tpuvp_run tpuvp_elf Boost::json)
