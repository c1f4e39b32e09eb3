# For `cmake --toolchain SDK/toolchain.cmake`. Every executable is then a program for tpuvp.

set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR riscv64)

foreach(language C CXX ASM)
  # Not g++, which would link a C++ library that this toolchain lacks.
  set(CMAKE_${language}_COMPILER riscv64-unknown-elf-gcc)
  set(CMAKE_${language}_FLAGS_INIT
      "\"@${CMAKE_CURRENT_LIST_DIR}/gcc.flags\" \"-I${CMAKE_CURRENT_LIST_DIR}\"")
  set(CMAKE_${language}_STANDARD_LIBRARIES_INIT "\"${CMAKE_CURRENT_LIST_DIR}/tpu_runtime.c\"")
endforeach()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:@${CMAKE_CURRENT_LIST_DIR}/g++.flags>")
set(CMAKE_EXE_LINKER_FLAGS_INIT "\"-T${CMAKE_CURRENT_LIST_DIR}/tpu.ld\"")

set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
