# The recorder's tests that need processes, threads or another compiler, and the programs that
# tests/e2e/record/test_recorder.py runs.
if(NOT cmocka_FOUND)
  return()
endif()
find_package(Threads REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
include_directories(../unit)

add_executable(journal_kill_test journal_kill_test.c)
target_link_libraries(journal_kill_test PRIVATE etscope_internal ${CMOCKA_LIBRARIES})
add_test(NAME journal_kill_test COMMAND journal_kill_test)

if(NOT ETSCOPE_SANITIZE)
  include(../thread_sanitizer.cmake)
  etscope_thread_test(record_threads_test)
endif()

add_executable(write_sample write_sample.c)
target_link_libraries(write_sample PRIVATE etscope::record)
