tpuvp_add_tests(sync_test tpuvp_sync)
