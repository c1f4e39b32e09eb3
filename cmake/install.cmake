# docs/install.md lists what goes where.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# The program describes itself, so these cannot fall behind it.
set(generated "${PROJECT_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${generated}")
add_custom_command(
  OUTPUT "${generated}/tpuvp.1" "${generated}/tpuvp" "${generated}/_tpuvp"
  COMMAND tpuvp --man > tpuvp.1
  COMMAND tpuvp --completion bash > tpuvp
  COMMAND tpuvp --completion zsh > _tpuvp
  COMMAND "${CMAKE_COMMAND}" -E rm -rf sdk
  COMMAND tpuvp sdk sdk
  DEPENDS $<TARGET_FILE:tpuvp>
  WORKING_DIRECTORY "${generated}"
  VERBATIM)
add_custom_target(tpuvp_installable ALL DEPENDS "${generated}/tpuvp.1")
add_dependencies(tpuvp_installable tpuvp tpuvp_embed)

set_target_properties(tpuvp PROPERTIES EXPORT_NAME cli)
install(TARGETS tpuvp tpuvp_embed EXPORT tpuvp-targets
        INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY platform/embed/include/tpuvp TYPE INCLUDE)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/tpuvp")
install(EXPORT tpuvp-targets NAMESPACE tpuvp:: DESTINATION "${package_folder}")
write_basic_package_version_file("${generated}/tpuvp-config-version.cmake"
                                 COMPATIBILITY SameMajorVersion)
install(FILES cmake/tpuvp-config.cmake "${generated}/tpuvp-config-version.cmake"
        DESTINATION "${package_folder}")

# Scenarios name their firmware by relative paths, so both keep their places in the tree.
set(data_folder "${CMAKE_INSTALL_DATADIR}/tpuvp")
install(DIRECTORY scenarios "${generated}/sdk" DESTINATION "${data_folder}"
        REGEX "/scenarios/(.*/)?(build|out)$" EXCLUDE)
install(DIRECTORY firmware/examples DESTINATION "${data_folder}/firmware")

install(FILES README.md CHANGELOG.md LICENSE NOTICE TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(FILES "${generated}/tpuvp.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES "${generated}/tpuvp"
        DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
# Debian's zsh looks in vendor-completions under /usr, and in site-functions under /usr/local.
install(CODE "set(tpuvp_zsh_script \"${generated}/_tpuvp\")")
install(CODE [[
  set(folder site-functions)
  if(CMAKE_INSTALL_PREFIX STREQUAL "/usr" OR CMAKE_INSTALL_PREFIX MATCHES "/DEB/")
    set(folder vendor-completions)
  endif()
  file(INSTALL "${tpuvp_zsh_script}" DESTINATION "${CMAKE_INSTALL_PREFIX}/share/zsh/${folder}")
]])
