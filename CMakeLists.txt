cmake_minimum_required(VERSION 3.21)

file(STRINGS include/etscope/status.h version_line REGEX "define ETS_VERSION ")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(etscope VERSION ${version} LANGUAGES C
        DESCRIPTION "Profiler and debugger for PyTorch models that run on ExecuTorch")

set(inside_executorch_build OFF)
if(TARGET executorch_core OR TARGET executorch::runtime OR TARGET _portable_lib)
  set(inside_executorch_build ON)
endif()

if(SKBUILD)
  include(cmake/runtime_for_pip.cmake)
endif()

option(ETSCOPE_HOST "Build the recorder's POSIX clocks and storage" ${UNIX})
option(ETSCOPE_ANALYSER "Build the analyser and the etscope command" ${PROJECT_IS_TOP_LEVEL})
option(ETSCOPE_EXECUTORCH "Build the ExecuTorch adapter" ${inside_executorch_build})
option(ETSCOPE_DEVELOPER "Build tests, examples and benchmarks, with warnings as errors" OFF)
option(ETSCOPE_SANITIZE "Build under AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
set(ETSCOPE_PYTHON "" CACHE FILEPATH "A Python whose executorch package is the runtime to build against")

include(GNUInstallDirs)
include(cmake/compiler.cmake)

add_subdirectory(src)

if(ETSCOPE_EXECUTORCH)
  enable_language(CXX)
  include(cmake/find_executorch.cmake)
  add_subdirectory(executorch)
endif()

if(ETSCOPE_DEVELOPER)
  enable_testing()
  find_package(cmocka CONFIG QUIET) # Only the targets that run tests install it.
  set(folders tests)
  if(NOT ETSCOPE_SANITIZE)
    list(APPEND folders examples bindings bench)
  endif()
  list(TRANSFORM folders APPEND /*/CMakeLists.txt)
  file(GLOB lists CONFIGURE_DEPENDS ${folders})
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()

  # What a plain `make` builds.
  add_custom_target(products)
  foreach(product IN ITEMS etscope_cli etscope_runner etscope_shared etscope_jni)
    if(TARGET ${product})
      add_dependencies(products ${product})
    endif()
  endforeach()
endif()

if(SKBUILD)
  include(cmake/install_wheel.cmake)
elseif(PROJECT_IS_TOP_LEVEL)
  include(cmake/install.cmake)
endif()
