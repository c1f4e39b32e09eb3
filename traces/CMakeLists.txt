# Debian has GTKWave's FST library only as the sources that Verilator ships.
find_path(TPUVP_FSTAPI_FOLDER fstapi.c PATHS /usr/share/verilator/include/gtkwave REQUIRED)

tpuvp_add_library(tpuvp_traces PUBLIC tpuvp_support PRIVATE PkgConfig::zlib)
target_include_directories(tpuvp_traces SYSTEM PRIVATE "${TPUVP_FSTAPI_FOLDER}")
# It makes unaligned accesses on purpose.
set_source_files_properties(formats/fstapi/fstapi.cc
                            PROPERTIES COMPILE_OPTIONS "-O1;-w;-fno-sanitize=undefined")
