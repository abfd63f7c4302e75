# Decides whether an install with pip gets `etscope run` and `etscope record`, which are compiled against ExecuTorch's
# wheel. A build is not told which extras were asked for, so ETSCOPE_EXECUTORCH says it:
#
#   OFF   The analyser alone. Nothing is downloaded.
#   ON    With both commands, or else the build fails.
#   AUTO  With both if a wheel and a C++ compiler can be had, and otherwise the analyser alone.

file(STRINGS ${PROJECT_SOURCE_DIR}/pyproject.toml extra REGEX "^run = ")
string(REGEX MATCH "executorch>=([0-9.]+),<([0-9.]+)" requirement "${extra}")
set(oldest ${CMAKE_MATCH_1})
set(too_new ${CMAKE_MATCH_2})

# Each of these sets ETSCOPE_WHEEL_DIR if it succeeds. With -I, Python sees past pip's isolation of the build.
function(find_installed_wheel)
  set(script [[
from importlib.metadata import distribution
wheel = distribution("executorch")
print(wheel.version, wheel.locate_file("executorch"), sep=";", end="")]])
  execute_process(COMMAND ${Python_EXECUTABLE} -I -c "${script}" OUTPUT_VARIABLE found ERROR_QUIET)
  list(POP_FRONT found version folder)
  if(version VERSION_GREATER_EQUAL oldest AND version VERSION_LESS too_new AND EXISTS "${folder}/lib")
    set(ETSCOPE_WHEEL_DIR ${folder} PARENT_SCOPE)
  endif()
endfunction()

function(download_wheel)
  set(folder ${PROJECT_BINARY_DIR}/wheel)
  execute_process(COMMAND ${Python_EXECUTABLE} -m pip install --quiet --no-deps --no-compile --only-binary :all:
                          --upgrade --target ${folder} ${requirement} RESULT_VARIABLE failed)
  if(NOT failed)
    set(ETSCOPE_WHEEL_DIR ${folder}/executorch PARENT_SCOPE)
  endif()
endfunction()

if(NOT ETSCOPE_EXECUTORCH)
  return()
endif()

# The check would drop the arguments from a compiler that the user named, such as CXX="ccache g++".
if(NOT DEFINED ENV{CXX})
  include(CheckLanguage)
  check_language(CXX)
endif()

if(UNIX AND (CMAKE_CXX_COMPILER OR DEFINED ENV{CXX}))
  if(NOT ETSCOPE_WHEEL_DIR)
    find_installed_wheel()
  endif()
  if(NOT ETSCOPE_WHEEL_DIR)
    download_wheel()
  endif()
endif()

if(NOT ETSCOPE_WHEEL_DIR)
  set(lack "`etscope run` and `etscope record` need Linux or macOS, a C++ compiler and a wheel of ${requirement}")
  if(NOT ETSCOPE_EXECUTORCH STREQUAL AUTO)
    message(FATAL_ERROR "${lack}.")
  endif()
  message(WARNING "${lack}, so only the analyser is built.")
  set(ETSCOPE_EXECUTORCH OFF)
endif()
