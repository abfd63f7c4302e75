# The recorder's tests that need processes, threads or another compiler, and the programs that
# tests/e2e/test_recorder.py runs.
find_package(cmocka CONFIG REQUIRED)
find_package(Threads REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
include_directories(../unit)

add_executable(journal_kill_test journal_kill_test.c)
target_link_libraries(journal_kill_test PRIVATE etscope_internal ${CMOCKA_LIBRARIES})
add_test(NAME journal_kill_test COMMAND journal_kill_test)

# ThreadSanitizer must see the recorder's own code, and cannot share a program with AddressSanitizer,
# so this one has its own copy of the sources and its own options.
file(GLOB recorder CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/record/*.c ${PROJECT_SOURCE_DIR}/src/host/*.c)
add_executable(record_threads_test record_threads_test.c ${recorder})
target_include_directories(record_threads_test PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(record_threads_test PRIVATE _GNU_SOURCE)
set_target_properties(record_threads_test PROPERTIES COMPILE_OPTIONS "-fsanitize=thread;-O1;-g"
                                                     LINK_OPTIONS -fsanitize=thread)
target_link_libraries(record_threads_test PRIVATE ${CMOCKA_LIBRARIES} Threads::Threads)
# Older versions of it fail at random under the wider address randomisation of newer kernels.
execute_process(COMMAND setarch -R true RESULT_VARIABLE refused OUTPUT_QUIET ERROR_QUIET)
if(refused EQUAL 0)
  set(launcher setarch -R)
endif()
add_test(NAME record_threads_test COMMAND ${launcher} $<TARGET_FILE:record_threads_test>)

add_executable(write_sample write_sample.c)
target_link_libraries(write_sample PRIVATE etscope::record)
