tpuvp_add_tests(transformer_test tpuvp_tensors)
add_dependencies(transformer_test tpuvp)
foreach(suite Inference Training Quantised TimingOnly)
  add_test(NAME "families/${suite}"
           COMMAND /usr/bin/python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/families/families_test.py" ${suite})
  set_property(TEST "families/${suite}" PROPERTY ENVIRONMENT "TPUVP=$<TARGET_FILE:tpuvp>")
endforeach()
