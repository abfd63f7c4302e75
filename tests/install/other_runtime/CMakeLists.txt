# A project on whichever ExecuTorch find_package() gives: an older wheel, or an installed source build.
cmake_minimum_required(VERSION 3.28)
project(consumer C CXX)

find_package(executorch CONFIG REQUIRED)
set(ETSCOPE_EXECUTORCH ON)
add_subdirectory(../../.. etscope)

if(TARGET _portable_lib)
  # That runtime is a Python extension, which takes its platform layer from PyTorch, so it cannot be run alone.
  add_library(consumer SHARED main.cpp)
else()
  add_executable(consumer main.cpp)
endif()
target_link_libraries(consumer PRIVATE etscope::executorch)
