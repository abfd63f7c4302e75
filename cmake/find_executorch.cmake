# Uses the ExecuTorch targets of the enclosing build if there are any, and otherwise the wheel's.
if(inside_executorch_build OR TARGET _portable_lib)
  return()
endif()

if(SKBUILD)
  # A pip extra cannot change a build, so the runner is always built, against a bare copy of the wheel.
  file(STRINGS ${PROJECT_SOURCE_DIR}/requirements/build.txt pinned REGEX "^executorch==")
  set(ETSCOPE_WHEEL_DIR ${PROJECT_BINARY_DIR}/wheel/executorch)
  execute_process(COMMAND ${Python_EXECUTABLE} -m pip install --quiet --no-deps --no-compile --upgrade
                          --target ${PROJECT_BINARY_DIR}/wheel ${pinned} COMMAND_ERROR_IS_FATAL ANY)
elseif(ETSCOPE_PYTHON)
  execute_process(
    COMMAND ${ETSCOPE_PYTHON} -I -c "import executorch; print(executorch.__path__[0], end='')"
    OUTPUT_VARIABLE ETSCOPE_WHEEL_DIR COMMAND_ERROR_IS_FATAL ANY)
endif()

find_package(executorch CONFIG REQUIRED HINTS ${ETSCOPE_WHEEL_DIR})

if(SKBUILD)
  # That copy is in a temporary folder, which the runner must never search for libraries.
  get_directory_property(imported IMPORTED_TARGETS)
  foreach(target IN LISTS imported)
    get_target_property(options ${target} INTERFACE_LINK_OPTIONS)
    if(options)
      list(FILTER options EXCLUDE REGEX "^LINKER:-rpath,")
      set_target_properties(${target} PROPERTIES INTERFACE_LINK_OPTIONS "${options}")
    endif()
  endforeach()
endif()
