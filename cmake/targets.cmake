# One folder is one target, made of the sources in it, so the linker enforces the architecture.

# SystemC links only against the standard it was built with, which is C++17 on Debian.
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)

# A contracted multiply-add would make results depend on the host.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off)
# Without a build type, the simulator would be many times slower than anyone expects.
add_compile_options($<$<CONFIG:>:-O2>)

# Adds every folder below the given ones that has a CMakeLists.txt.
function(tpuvp_add_folders)
  foreach(top IN LISTS ARGN)
    file(GLOB_RECURSE lists CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${top}/CMakeLists.txt")
    foreach(list IN LISTS lists)
      cmake_path(GET list PARENT_PATH folder)
      add_subdirectory("${folder}")
    endforeach()
  endforeach()
endfunction()

# tpuvp_add_library(NAME [FOLDERS subfolder...] [PUBLIC library...] [PRIVATE library...])
function(tpuvp_add_library name)
  cmake_parse_arguments(arg "" "" "FOLDERS;PUBLIC;PRIVATE" ${ARGN})
  list(TRANSFORM arg_FOLDERS APPEND "/*.cc")
  file(GLOB sources CONFIGURE_DEPENDS *.cc ${arg_FOLDERS})
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC "${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE} fmt::fmt)
endfunction()

# Sets the variable to tpuvp_FOLDER for each folder of models, so that no list has to name a new one.
function(tpuvp_model_libraries variable)
  file(GLOB folders CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/models"
       "${PROJECT_SOURCE_DIR}/models/*/CMakeLists.txt")
  list(TRANSFORM folders REPLACE "(.+)/.+" "tpuvp_\\1")
  set(${variable} ${folders} PARENT_SCOPE)
endfunction()
