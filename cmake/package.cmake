# The target `package` makes a Debian package of what cmake/install.cmake installs.
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The tpuvp project")
set(CPACK_PACKAGE_DESCRIPTION
    "Runs firmware, StableHLO models and layer tables on SystemC models of a chip or
a torus of chips, and gives tensor values, cycle counts and waveforms. It also
has the chip as a library, for other SystemC platforms.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION electronics)
# Depends comes from the libraries that the program links.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# For firmware in C, and for find_package(tpuvp).
set(recommends gcc-riscv64-unknown-elf picolibc-riscv64-unknown-elf libboost-json1.81-dev
               libcsv-dev libdw-dev libelf-dev libfmt-dev libhwy-dev
               libsystemc-dev libtomlplusplus-dev pkgconf zlib1g-dev)
list(JOIN recommends ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, cmake, g++, gdb-multiarch, gtkwave, openmpi-bin, verilator, yosys")
include(CPack)
