tpuvp_add_library(tpuvp_test_harness PUBLIC tpuvp_support GTest::gmock GTest::gtest PkgConfig::systemc)
target_compile_options(tpuvp_test_harness PRIVATE -O0)
set_property(SOURCE files.cc PROPERTY COMPILE_DEFINITIONS
             TPUVP_SOURCE_DIR="${PROJECT_SOURCE_DIR}" TPUVP_BUILD_DIR="${PROJECT_BINARY_DIR}")
