cmake_minimum_required(VERSION 3.25)
project(two_chips LANGUAGES C CXX)

find_package(tpuvp 0.1 REQUIRED)

add_executable(two_chips main.cc driver.c)
target_link_libraries(two_chips PRIVATE tpuvp::tpuvp)

set(source "${PROJECT_SOURCE_DIR}/pipeline.s")
add_custom_command(OUTPUT pipeline.elf COMMAND tpuvp::cli asm "${source}" -o pipeline.elf
                   DEPENDS "${source}" VERBATIM)
add_custom_target(firmware ALL DEPENDS pipeline.elf)

enable_testing()
add_test(NAME two_chips COMMAND two_chips pipeline.elf)
