# find_package(tpuvp) gives the library tpuvp::tpuvp and the program tpuvp::cli.
include(CMakeFindDependencyMacro)
find_dependency(PkgConfig)
find_dependency(Threads)
find_dependency(Boost 1.81 COMPONENTS json)
pkg_check_modules(tpuvp_systemc QUIET IMPORTED_TARGET systemc)
pkg_check_modules(tpuvp_libraries QUIET IMPORTED_TARGET fmt tomlplusplus libhwy libelf libdw zlib)
find_library(TPUVP_CSV_LIBRARY csv)

if(NOT tpuvp_systemc_FOUND OR NOT tpuvp_libraries_FOUND OR NOT TPUVP_CSV_LIBRARY)
  set(tpuvp_FOUND FALSE)
  set(tpuvp_NOT_FOUND_MESSAGE "tpuvp needs what Debian has in libsystemc-dev, libcsv-dev, \
libdw-dev, libelf-dev, libfmt-dev, libhwy-dev, libtomlplusplus-dev and zlib1g-dev")
  return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/tpuvp-targets.cmake")
