cmake_minimum_required(VERSION 3.28)
project(consumer C CXX)

find_package(etscope 0.1 CONFIG REQUIRED COMPONENTS executorch)

add_executable(run_model ../../../examples/demo/run_model.c)
target_link_libraries(run_model PRIVATE etscope::executorch etscope::kernels)
