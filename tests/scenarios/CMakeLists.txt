# Scenarios check themselves, so each is a test.
set(folder "${PROJECT_SOURCE_DIR}/scenarios")
file(GLOB_RECURSE scenarios CONFIGURE_DEPENDS RELATIVE "${folder}" "${folder}/*.toml")
list(FILTER scenarios EXCLUDE REGEX "^chips/")
foreach(scenario IN LISTS scenarios)
  add_test(NAME "scenarios/${scenario}"
           COMMAND tpuvp run "${folder}/${scenario}" --out "${CMAKE_CURRENT_BINARY_DIR}/${scenario}")
endforeach()
