cmake_minimum_required(VERSION 3.25)
project(tpuvp VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "A SystemC/TLM-2.0 virtual platform of TPU-class chips")

option(TPUVP_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})

include(cmake/dependencies.cmake)
include(cmake/embed.cmake)
include(cmake/targets.cmake)
include(cmake/simd.cmake)

tpuvp_add_folders(models traces firmware platform)

if(TPUVP_BUILD_TESTS)
  enable_testing()
  include(cmake/testing.cmake)
  tpuvp_add_folders(tests)
endif()
