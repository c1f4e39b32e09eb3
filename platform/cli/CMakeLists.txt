add_executable(tpuvp)
tpuvp_add_sources(tpuvp)
# Parsing options takes no time, but optimising Boost's templates does.
target_compile_options(tpuvp PRIVATE -O0)
target_link_libraries(tpuvp PRIVATE tpuvp_run tpuvp_checks tpuvp_debug tpuvp_ranks tpuvp_compiler tpuvp_elf tpuvp_sdk tpuvp_report tpuvp_studies tpuvp_page
                                    tpuvp_diff tpuvp_fleet tpuvp_serving tpuvp_rtl_generator Boost::program_options fmt::fmt)
set_target_properties(tpuvp PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
