# Uses the ExecuTorch targets of the enclosing build if there are any, and otherwise the wheel's.
if(NOT inside_executorch_build)
  if(ETSCOPE_PYTHON)
    execute_process(
      COMMAND ${ETSCOPE_PYTHON} -c "import executorch; print(executorch.__path__[0], end='')"
      WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
      OUTPUT_VARIABLE ETSCOPE_WHEEL_DIR COMMAND_ERROR_IS_FATAL ANY)
    list(APPEND CMAKE_PREFIX_PATH ${ETSCOPE_WHEEL_DIR})
  endif()
  find_package(executorch CONFIG REQUIRED)
endif()
