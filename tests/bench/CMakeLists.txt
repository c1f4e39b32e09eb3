find_package(benchmark QUIET)
pkg_check_modules(openblas QUIET IMPORTED_TARGET openblas)
if(NOT benchmark_FOUND OR NOT openblas_FOUND)
  message(STATUS "No tpuvp_bench target: it needs Google Benchmark and OpenBLAS")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(tpuvp_bench ${sources})
target_link_libraries(tpuvp_bench PRIVATE
  tpuvp_mxu
  tpuvp_vector
  tpuvp_system_rig
  tpuvp_test_harness
  benchmark::benchmark PkgConfig::openblas fmt::fmt)
add_dependencies(tpuvp_bench tpuvp)
