# The library that other platforms link: one archive, with the objects of all that a chip needs. A
# linker takes only those that are used, so it needs neither the compiler nor MPI.
tpuvp_libraries_in(parts models)
tpuvp_libraries_in(analyses platform/analysis)
list(APPEND parts ${analyses} tpuvp_elf tpuvp_recording tpuvp_sdk tpuvp_support tpuvp_system tpuvp_traces)
list(TRANSFORM parts REPLACE ".+" "$<TARGET_OBJECTS:\\0>")

add_library(tpuvp_embed STATIC ${parts})
tpuvp_add_sources(tpuvp_embed)
add_library(tpuvp::tpuvp ALIAS tpuvp_embed)
set_target_properties(tpuvp_embed PROPERTIES OUTPUT_NAME tpuvp EXPORT_NAME tpuvp)
target_include_directories(tpuvp_embed
  PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>" PRIVATE "${PROJECT_SOURCE_DIR}")
target_compile_features(tpuvp_embed PUBLIC cxx_std_17)
target_compile_definitions(tpuvp_embed PRIVATE SC_INCLUDE_DYNAMIC_PROCESSES)
target_link_libraries(tpuvp_embed
  PUBLIC PkgConfig::tpuvp_systemc
  PRIVATE PkgConfig::tpuvp_libraries Boost::json csv Threads::Threads)
