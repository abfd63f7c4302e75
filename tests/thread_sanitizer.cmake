# ThreadSanitizer must see the code under test, so these tests share a copy of the recorder that is built for it.
# It cannot be combined with AddressSanitizer: leave them out of a build with ETSCOPE_SANITIZE.
include_guard(GLOBAL)

file(GLOB recorder_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/record/*.c ${PROJECT_SOURCE_DIR}/src/host/*.c)
add_library(watched_recorder OBJECT ${recorder_sources})
target_include_directories(watched_recorder PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(watched_recorder PUBLIC _GNU_SOURCE)
target_compile_options(watched_recorder PUBLIC -fsanitize=thread -O1 -g)
target_link_options(watched_recorder PUBLIC -fsanitize=thread)

# Adds NAME.c as a cmocka test, with its own copy of any other sources given.
function(etscope_thread_test name)
  find_package(Threads REQUIRED)
  file(GLOB sources CONFIGURE_DEPENDS ${name}.c ${ARGN})
  add_executable(${name} ${sources})
  target_compile_definitions(${name} PRIVATE ETS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE watched_recorder ${CMOCKA_LIBRARIES} Threads::Threads)

  # Older versions of it fail at random under the wider address randomisation of newer kernels.
  execute_process(COMMAND setarch -R true RESULT_VARIABLE refused OUTPUT_QUIET ERROR_QUIET)
  set(launcher "")
  if(refused EQUAL 0)
    set(launcher setarch -R)
  endif()
  add_test(NAME ${name} COMMAND ${launcher} $<TARGET_FILE:${name}>)
endfunction()
