function(etscope_public_headers target)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
endfunction()

# etscope::record is the recorder: freestanding, with the POSIX parts where there is POSIX.
file(GLOB record_sources CONFIGURE_DEPENDS record/*.c)
if(ETSCOPE_HOST)
  file(GLOB host_sources CONFIGURE_DEPENDS host/*.c)
endif()
add_library(etscope_record STATIC ${record_sources} ${host_sources})
add_library(etscope::record ALIAS etscope_record)
etscope_public_headers(etscope_record)
set_source_files_properties(${host_sources} PROPERTIES COMPILE_DEFINITIONS _GNU_SOURCE)

if(NOT ETSCOPE_ANALYSER)
  return()
endif()

if(MSVC)
  message(FATAL_ERROR "The analyser needs GCC or Clang. On Windows, use MinGW-w64, as docs/install.md describes.")
endif()

if(WIN32 AND NOT DEFINED ZLIB_USE_STATIC_LIBS)
  set(ZLIB_USE_STATIC_LIBS ON) # Windows has no zlib of its own.
endif()
find_package(ZLIB REQUIRED)

file(GLOB_RECURSE analyser_sources CONFIGURE_DEPENDS base/*.c formats/*.c analysis/*.c views/*.c api/*.c)
if(WIN32)
  list(FILTER analyser_sources EXCLUDE REGEX /base/system/posix.c$)
else()
  list(FILTER analyser_sources EXCLUDE REGEX /base/system/windows.c$)
endif()
add_library(etscope_objects OBJECT ${analyser_sources})
etscope_public_headers(etscope_objects)
target_link_libraries(etscope_objects PUBLIC ZLIB::ZLIB m)
target_compile_definitions(etscope_objects PRIVATE _GNU_SOURCE)
# Statistics must equal NumPy's to the bit, which a fused multiply-add would spoil.
target_compile_options(etscope_objects PRIVATE -ffp-contract=off)
if(WIN32 AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  # On Windows, GCC spills AVX registers with aligned moves to a stack that it does not align (its bug 54412).
  target_compile_options(etscope_objects PRIVATE -Wa,-muse-unaligned-vector-move)
endif()
include(views/html/embed.cmake)

# etscope::analysis and etscope::shared are the analyser with the recorder, as libetscope.a and libetscope.so.
set(objects $<TARGET_OBJECTS:etscope_objects> $<TARGET_OBJECTS:etscope_record>)
add_library(etscope_analysis STATIC ${objects})
add_library(etscope_shared SHARED ${objects})
foreach(name analysis shared)
  add_library(etscope::${name} ALIAS etscope_${name})
  etscope_public_headers(etscope_${name})
  target_link_libraries(etscope_${name} PRIVATE ZLIB::ZLIB m)
  set_target_properties(etscope_${name} PROPERTIES OUTPUT_NAME etscope)
endforeach()
set_target_properties(etscope_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
                                                LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# For this project's own programs, which may include the headers under src/.
add_library(etscope_internal INTERFACE)
target_include_directories(etscope_internal INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(etscope_internal INTERFACE _GNU_SOURCE)
target_link_libraries(etscope_internal INTERFACE etscope_analysis ZLIB::ZLIB m)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS cli/*.c)
if(WIN32)
  # `run` and `record` need POSIX processes and signals.
  list(FILTER cli_sources EXCLUDE REGEX "/cli/(child|foreground|commands/run|commands/record|run/[^/]*)\\.c$")
endif()
add_executable(etscope_cli ${cli_sources})
target_compile_definitions(etscope_cli PRIVATE $<$<NOT:$<BOOL:${WIN32}>>:CLI_RUNS_MODELS>)
target_link_libraries(etscope_cli PRIVATE etscope_internal)
set_target_properties(etscope_cli PROPERTIES OUTPUT_NAME etscope)
if(WIN32)
  # The limits on nesting were chosen for the 8 MiB of stack that other systems give.
  target_link_options(etscope_cli PRIVATE LINKER:--stack,8388608)
  # GCC's support for thread-local variables would otherwise be in DLLs that Windows does not have.
  target_link_options(etscope_cli PRIVATE -static)
  target_link_options(etscope_shared PRIVATE -static)
endif()
