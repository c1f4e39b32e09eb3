# tpuvp_embed_files(TARGET FUNCTION PATTERN...) builds the text files that match into the target, as
# `std::vector<tpuvp::EmbeddedFile> tpuvp::FUNCTION()`. Run as a script, this file writes that source.

if(CMAKE_SCRIPT_MODE_FILE)
  set(rows "")
  foreach(file IN LISTS files)
    cmake_path(GET file FILENAME name)
    file(READ "${file}" text)
    string(APPEND rows "      {\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  file(WRITE "${source}" "#include <vector>\n\n#include \"support/embedded_file.h\"\n\n"
       "namespace tpuvp {\nstd::vector<EmbeddedFile> ${function}() {\n  return {\n${rows}  };\n}\n}\n")
  return()
endif()

function(tpuvp_embed_files target function)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${function}.cc")
  add_custom_command(
    OUTPUT "${source}"
    COMMAND "${CMAKE_COMMAND}" "-Dfiles=${files}" "-Dfunction=${function}" "-Dsource=${source}"
            -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS ${files} "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    VERBATIM)
  target_sources(${target} PRIVATE "${source}")
endfunction()
