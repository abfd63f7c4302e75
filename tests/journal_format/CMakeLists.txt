# The program that tests/e2e/formats/test_journal_format.py runs, and the journal's promise to be valid at every instant.
if(NOT cmocka_FOUND)
  return()
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(write_random write_random.c)
target_link_libraries(write_random PRIVATE etscope::record)

add_executable(journal_instants_test journal_instants_test.c)
target_include_directories(journal_instants_test PRIVATE ../unit)
target_link_libraries(journal_instants_test PRIVATE etscope_internal ${CMOCKA_LIBRARIES})
add_test(NAME journal_instants_test COMMAND journal_instants_test)
