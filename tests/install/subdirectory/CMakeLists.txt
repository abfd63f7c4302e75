cmake_minimum_required(VERSION 3.21)
project(firmware C)

add_subdirectory(${ETSCOPE_SOURCE} etscope)

add_executable(firmware main.c)
target_link_libraries(firmware PRIVATE etscope::record)
