# Uses the ExecuTorch targets of the enclosing build if there are any, and otherwise the wheel's.
if(inside_executorch_build OR TARGET _portable_lib)
  return()
endif()

if(ETSCOPE_PYTHON)
  execute_process(
    COMMAND ${ETSCOPE_PYTHON} -I -c "import executorch; print(executorch.__path__[0], end='')"
    OUTPUT_VARIABLE ETSCOPE_WHEEL_DIR COMMAND_ERROR_IS_FATAL ANY)
endif()

find_package(executorch CONFIG REQUIRED HINTS ${ETSCOPE_WHEEL_DIR})

if(SKBUILD)
  # The wheel may be in a temporary folder, which the runner must never search for libraries.
  get_directory_property(imported IMPORTED_TARGETS)
  foreach(target IN LISTS imported)
    get_target_property(options ${target} INTERFACE_LINK_OPTIONS)
    if(options)
      list(FILTER options EXCLUDE REGEX "^LINKER:-rpath,")
      # Zig's linker, which `make wheel` uses, has no --push-state.
      list(TRANSFORM options REPLACE "^LINKER:--push-state,.*" "LINKER:--no-as-needed")
      set_target_properties(${target} PROPERTIES INTERFACE_LINK_OPTIONS "${options}")
    endif()
  endforeach()
endif()
