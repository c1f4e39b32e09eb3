tpuvp_add_tests(faults_test tpuvp_tensors Boost::json)
add_dependencies(faults_test tpuvp)
