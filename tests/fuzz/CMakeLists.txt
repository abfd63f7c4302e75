option(ETSCOPE_FUZZ "Build the fuzzer, which needs Clang; run.py sets it" OFF)

add_library(fuzz_targets STATIC containers.c model.c questions.c targets.c)
target_link_libraries(fuzz_targets PUBLIC etscope_internal)
target_compile_definitions(fuzz_targets PRIVATE FUZZ_MODEL_DIR="${CMAKE_CURRENT_SOURCE_DIR}/model")

add_executable(fuzz_replay replay.c)
target_link_libraries(fuzz_replay PRIVATE fuzz_targets)

add_executable(fuzz_write_journal write_journal.c)
target_link_libraries(fuzz_write_journal PRIVATE fuzz_targets)

add_library(fuzz_entry OBJECT libfuzzer.c)
target_link_libraries(fuzz_entry PUBLIC fuzz_targets)

if(ETSCOPE_FUZZ)
  # A warning from a newer Clang is no reason to go without fuzzing.
  foreach(target etscope_objects etscope_record)
    target_compile_options(${target} PRIVATE -Wno-error)
  endforeach()
  # Only the product's coverage steers the fuzzer.
  target_compile_options(etscope_objects PRIVATE -fsanitize=fuzzer-no-link)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzz_entry)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
