tpuvp_add_tests(io_test tpuvp_io)
