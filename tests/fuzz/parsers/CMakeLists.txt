# With TPUVP_FUZZ each program is a libFuzzer. Otherwise it is a test that replays its seeds.
add_library(tpuvp_fuzz_driver OBJECT driver.cc seeds.cc)
target_link_libraries(tpuvp_fuzz_driver PUBLIC tpuvp_test_harness fmt::fmt)
target_compile_options(tpuvp_fuzz_driver PRIVATE -O0)
add_custom_target(fuzzers)

# add_fuzzer(NAME library...) builds NAME.cc into fuzz_NAME.
function(add_fuzzer name)
  add_executable(fuzz_${name} ${name}.cc)
  target_link_libraries(fuzz_${name} PRIVATE tpuvp_fuzz_driver ${ARGN})
  add_dependencies(fuzzers fuzz_${name})
  if(TPUVP_FUZZ)
    target_link_libraries(fuzz_${name} PRIVATE tpuvp_fuzz_mutator)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_compile_options(fuzz_${name} PRIVATE -O0)
    target_link_libraries(fuzz_${name} PRIVATE tpuvp_fuzz_replay)
    add_test(NAME "fuzz/${name}" COMMAND fuzz_${name})
  endif()
endfunction()

add_library(tpuvp_fuzz_replay OBJECT replay.cc)
target_link_libraries(tpuvp_fuzz_replay PRIVATE tpuvp_test_harness)
target_compile_options(tpuvp_fuzz_replay PRIVATE -O0)

add_library(tpuvp_fuzz_mutator OBJECT mutator.cc)
# Its own branches are not what the fuzzer should explore.
target_compile_options(tpuvp_fuzz_mutator PRIVATE -fno-sanitize=all)

add_fuzzer(assembly tpuvp_assembler tpuvp_elf)
add_fuzzer(stablehlo tpuvp_compiler)
add_fuzzer(mosaic tpuvp_compiler)
add_fuzzer(layers tpuvp_compiler)
add_fuzzer(onnx tpuvp_compiler tpuvp_onnx_models)
add_fuzzer(transformer tpuvp_compiler Boost::json)
add_fuzzer(npy tpuvp_tensors)
add_fuzzer(safetensors tpuvp_tensors)
add_fuzzer(trace tpuvp_serving)

# The debugger's library by itself, without the system that it would bring along.
add_fuzzer(gdb "$<TARGET_FILE:tpuvp_debug>" tpuvp_kernel tpuvp_tensors)
target_sources(fuzz_gdb PRIVATE fake_system.cc)
