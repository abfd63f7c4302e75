# The two libraries of `etscope record`, which hooks.hpp describes. They go beside the command.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(ETSCOPE_SANITIZE)
  # A sanitizer's runtime cannot be loaded into a program that lacks it, so this build uses the plain build's.
  file(CREATE_LINK ../libetscope_preload.so ${PROJECT_BINARY_DIR}/libetscope_preload.so SYMBOLIC)
  return()
endif()

add_library(etscope_preload MODULE interposers.cpp binding.c notes.c)
target_compile_definitions(etscope_preload PRIVATE ETS_EXECUTORCH_MAJOR=${executorch_VERSION_MAJOR}
                                                   ETS_EXECUTORCH_MINOR=${executorch_VERSION_MINOR})
target_compile_options(etscope_preload PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions;-fno-rtti>")
target_link_libraries(etscope_preload PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
# It must not load a C++ library ahead of the program's own, which may be newer.
target_link_options(etscope_preload PRIVATE LINKER:--as-needed LINKER:--no-undefined)

# Linking files and not targets keeps out the wheel's search path and its other libraries.
add_library(etscope_preload_tracer MODULE hooks.cpp method_journal.c notes.c)
add_dependencies(etscope_preload_tracer etscope_executorch)
target_link_libraries(etscope_preload_tracer PRIVATE $<TARGET_FILE:etscope_executorch> etscope_record
                                                     $<TARGET_FILE:executorch::runtime> ${CMAKE_DL_LIBS} Threads::Threads)
target_link_options(etscope_preload_tracer PRIVATE LINKER:--no-undefined
                                                   LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/tracer.map)

foreach(target IN ITEMS etscope_preload etscope_preload_tracer)
  target_include_directories(${target} SYSTEM PRIVATE $<TARGET_PROPERTY:executorch::runtime,INTERFACE_INCLUDE_DIRECTORIES>)
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE $<TARGET_PROPERTY:executorch::runtime,INTERFACE_COMPILE_DEFINITIONS>)
  set_target_properties(${target} PROPERTIES SKIP_BUILD_RPATH ON)
endforeach()

add_dependencies(etscope_cli etscope_preload etscope_preload_tracer)
