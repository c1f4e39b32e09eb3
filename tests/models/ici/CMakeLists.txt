tpuvp_add_tests(ici_test tpuvp_ici)
# The pod-sized traffic takes far longer to run than to optimise.
target_compile_options(ici_test PRIVATE -O1)
