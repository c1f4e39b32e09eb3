find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(Boost 1.81 REQUIRED COMPONENTS json program_options)
find_library(TPUVP_CSV_LIBRARY csv REQUIRED)

# Debian ships only pkg-config files for these.
pkg_check_modules(systemc REQUIRED IMPORTED_TARGET systemc)
pkg_check_modules(hwy REQUIRED IMPORTED_TARGET libhwy)
pkg_check_modules(elf REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(dw REQUIRED IMPORTED_TARGET libdw)
pkg_check_modules(nlopt REQUIRED IMPORTED_TARGET nlopt)
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)
# What tpuvp::tpuvp passes on. tpuvp-config.cmake looks for the same.
pkg_check_modules(tpuvp_systemc REQUIRED IMPORTED_TARGET systemc)
pkg_check_modules(tpuvp_libraries REQUIRED IMPORTED_TARGET fmt tomlplusplus libhwy libelf libdw zlib)
set_property(TARGET PkgConfig::systemc APPEND PROPERTY
             INTERFACE_COMPILE_DEFINITIONS SC_INCLUDE_DYNAMIC_PROCESSES)
