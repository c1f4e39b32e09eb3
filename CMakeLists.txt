cmake_minimum_required(VERSION 3.25)
project(tpuvp VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "A SystemC/TLM-2.0 virtual platform of TPU-class chips")

option(TPUVP_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(TPUVP_INSTALL "Add the rules for installing and packaging" ${PROJECT_IS_TOP_LEVEL})

# Within another project, only what that one uses is built.
if(NOT TPUVP_INSTALL AND NOT TPUVP_BUILD_TESTS AND NOT PROJECT_IS_TOP_LEVEL)
  set_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL ON)
endif()

include(cmake/dependencies.cmake)
include(cmake/embed_files.cmake)
include(cmake/targets.cmake)
include(cmake/simd.cmake)
include(cmake/sanitizers.cmake)

tpuvp_add_folders(support models traces firmware platform)
# A run spends little of its time in these, and a first build most of its own.
foreach(part assembler compiler debug diff elf firmware_profile ranks report rtl_generator sdk studies)
  target_compile_options(tpuvp_${part} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
endforeach()
add_executable(tpuvp::cli ALIAS tpuvp)

if(TPUVP_INSTALL)
  include(cmake/install.cmake)
  include(cmake/package.cmake)
endif()

if(TPUVP_BUILD_TESTS)
  enable_testing()
  include(cmake/testing.cmake)
  tpuvp_add_folders(tests)
endif()
