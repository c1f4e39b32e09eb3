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

# Gives a target the sources of this folder, and of those below it that are no target themselves.
# Each folder compiles as one unit, which parses and instantiates what its files share only once. So
# names in anonymous namespaces must differ within a folder.
function(tpuvp_add_sources name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    set(owner "${folder}")
    while(NOT EXISTS "${owner}/CMakeLists.txt")
      cmake_path(GET owner PARENT_PATH owner)
    endwhile()
    if(owner STREQUAL CMAKE_CURRENT_SOURCE_DIR)
      cmake_path(RELATIVE_PATH folder BASE_DIRECTORY "${PROJECT_SOURCE_DIR}")
      string(MAKE_C_IDENTIFIER "${folder}" group)
      target_sources(${name} PRIVATE "${source}")
      set_property(SOURCE "${source}" PROPERTY UNITY_GROUP ${group})
    endif()
  endforeach()
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()

# tpuvp_add_library(NAME [PUBLIC library...] [PRIVATE library...])
function(tpuvp_add_library name)
  cmake_parse_arguments(arg "" "" "PUBLIC;PRIVATE" ${ARGN})
  add_library(${name} STATIC)
  tpuvp_add_sources(${name})
  target_include_directories(${name} PUBLIC "${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE} fmt::fmt)
endfunction()

# Sets the variable to tpuvp_FOLDER for each target under a folder, so that no list names a new one.
function(tpuvp_libraries_in variable top)
  file(GLOB_RECURSE folders CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${top}/CMakeLists.txt")
  list(TRANSFORM folders REPLACE "^.*/([^/]+)/CMakeLists.txt$" "tpuvp_\\1")
  set(${variable} ${folders} PARENT_SCOPE)
endfunction()
