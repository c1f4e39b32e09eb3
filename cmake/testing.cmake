find_package(GTest REQUIRED)
include(GoogleTest)

# tpuvp_add_tests(NAME library...) builds the folder's sources into one GoogleTest program.
# CTest runs each case in a process of its own, since SystemC elaborates once a process.
function(tpuvp_add_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_executable(${name} ${sources})
  # Test code takes far longer to optimise than to run.
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE ${ARGN} tpuvp_test_harness fmt::fmt)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()
