# Adds NAME.c as a cmocka test under ThreadSanitizer. That must see the code under test, so the program has its own
# copy of the recorder and of any other sources given. It also has its own options, to keep AddressSanitizer out.
function(etscope_thread_test name)
  find_package(Threads REQUIRED)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/record/*.c ${PROJECT_SOURCE_DIR}/src/host/*.c ${ARGN})
  add_executable(${name} ${name}.c ${sources})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(${name} PRIVATE _GNU_SOURCE ETS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  set_target_properties(${name} PROPERTIES COMPILE_OPTIONS "-fsanitize=thread;-O1;-g" LINK_OPTIONS -fsanitize=thread)
  target_link_libraries(${name} PRIVATE ${CMOCKA_LIBRARIES} Threads::Threads)

  # Older versions of it fail at random under the wider address randomisation of newer kernels.
  execute_process(COMMAND setarch -R true RESULT_VARIABLE refused OUTPUT_QUIET ERROR_QUIET)
  set(launcher "")
  if(refused EQUAL 0)
    set(launcher setarch -R)
  endif()
  add_test(NAME ${name} COMMAND ${launcher} $<TARGET_FILE:${name}>)
endfunction()
