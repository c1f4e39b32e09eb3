tpuvp_add_library(tpuvp_test_harness PUBLIC tpuvp_support GTest::gmock GTest::gtest PkgConfig::systemc)
# Apart, so that a program may bring a main of its own.
set_property(SOURCE main.cc PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_options(tpuvp_test_harness PRIVATE -O0)
set_property(SOURCE files.cc PROPERTY COMPILE_DEFINITIONS
             TPUVP_SOURCE_DIR="${PROJECT_SOURCE_DIR}" TPUVP_BUILD_DIR="${PROJECT_BINARY_DIR}")
