# Tests on the real runtime, and the programs that the end-to-end tests run.
if(NOT cmocka_FOUND OR NOT TARGET etscope_kernels)
  return()
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(faulty_kernel SHARED faulty_kernel.cpp)
target_link_libraries(faulty_kernel PRIVATE executorch::runtime)

add_executable(trace_model trace_model.cpp)
target_link_libraries(trace_model PRIVATE etscope::executorch etscope::kernels executorch::etdump)

add_executable(plain_app plain_app.cpp)
target_link_libraries(plain_app PRIVATE etscope::kernels executorch::etdump ${CMAKE_DL_LIBS})

foreach(source IN ITEMS module_test.c module_failures_test.c tracer_test.cpp)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE etscope::executorch etscope::kernels etscope_internal ${CMOCKA_LIBRARIES})
  target_compile_definitions(${name} PRIVATE ETS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  add_test(NAME ${name} COMMAND ${name})
endforeach()
target_link_libraries(tracer_test PRIVATE executorch::etdump)
target_compile_definitions(module_failures_test PRIVATE FAULTY_KERNEL="$<TARGET_FILE:faulty_kernel>")
add_dependencies(module_failures_test faulty_kernel)

if(NOT ETSCOPE_SANITIZE)
  include(../thread_sanitizer.cmake)
  etscope_thread_test(module_threads_test ${PROJECT_SOURCE_DIR}/executorch/module/*.c)
  target_link_libraries(module_threads_test PRIVATE etscope::executorch etscope::kernels etscope_internal)
endif()
