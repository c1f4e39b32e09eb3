tpuvp_add_tests(embed_test tpuvp::tpuvp tpuvp_wave_reader)
add_dependencies(embed_test tpuvp)

add_library(asan_main_stack OBJECT EXCLUDE_FROM_ALL asan/main_stack.cc)
if(TPUVP_SANITIZE)
  target_link_libraries(embed_test PRIVATE asan_main_stack)
  target_link_options(embed_test PRIVATE -Wl,--wrap=__asan_handle_no_return)
endif()

# scripts/test-install builds these against an installation. This only tells clang-tidy their flags.
file(GLOB platforms "${PROJECT_SOURCE_DIR}/scenarios/platforms/*/*.cc")
add_library(example_platforms OBJECT EXCLUDE_FROM_ALL ${platforms})
target_link_libraries(example_platforms PRIVATE tpuvp::tpuvp)
