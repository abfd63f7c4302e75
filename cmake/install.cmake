# What `cmake --install` gives: libraries, headers, a CMake package, pkg-config, the command and its man page.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/etscope)

function(install_libraries export)
  foreach(name IN LISTS ARGN)
    if(TARGET etscope_${name})
      set_target_properties(etscope_${name} PROPERTIES EXPORT_NAME ${name})
      install(TARGETS etscope_${name} EXPORT ${export})
    endif()
  endforeach()
  install(EXPORT ${export} NAMESPACE etscope:: DESTINATION ${package_dir})
endfunction()

install(DIRECTORY include/etscope TYPE INCLUDE)
install_libraries(etscope-targets record analysis shared)
if(ETSCOPE_EXECUTORCH)
  install_libraries(etscope-executorch-targets executorch delegate kernels)
endif()

configure_package_config_file(cmake/etscope-config.cmake.in etscope-config.cmake INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(etscope-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/etscope-config.cmake ${PROJECT_BINARY_DIR}/etscope-config-version.cmake
        DESTINATION ${package_dir})

if(NOT ETSCOPE_ANALYSER)
  return()
endif()

# The paths are relative to the .pc file, so they hold under any --prefix.
file(RELATIVE_PATH libdir_to_includedir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/etscope.pc.in etscope.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/etscope.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(TARGETS etscope_cli)
if(TARGET etscope_runner)
  install(TARGETS etscope_runner DESTINATION libexec/etscope)
endif()

if(TARGET etscope_preload)
  install(TARGETS etscope_preload etscope_preload_tracer DESTINATION libexec/etscope)
endif()

if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(OUTPUT etscope.1 COMMAND etscope_cli --man > etscope.1 DEPENDS etscope_cli)
  add_custom_target(etscope_manual ALL DEPENDS etscope.1)
  install(FILES ${PROJECT_BINARY_DIR}/etscope.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
