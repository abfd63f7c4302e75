# Someone else's project, which takes etscope with add_subdirectory. test_adapter.py builds it.
cmake_minimum_required(VERSION 3.28)
project(consumer C CXX)

if(CMAKE_CROSSCOMPILING)
  # What a source build of ExecuTorch for a microcontroller defines, with the wheel's headers.
  add_library(executorch_core INTERFACE)
  target_include_directories(executorch_core INTERFACE
                             ${WHEEL}/include ${WHEEL}/include/executorch/runtime/core/portable_type/c10)
  target_compile_definitions(executorch_core INTERFACE C10_USING_CUSTOM_GENERATED_MACROS ET_EVENT_TRACER_ENABLED)
  add_subdirectory(../../.. etscope)
else()
  find_package(executorch CONFIG REQUIRED PATHS ${WHEEL})
  add_subdirectory(../../.. etscope)
  add_executable(consumer ../../../examples/demo/run_model.c)
  target_link_libraries(consumer PRIVATE etscope::executorch executorch::kernels_optimized
                                         executorch::backend_xnnpack)
endif()
