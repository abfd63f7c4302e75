cmake_minimum_required(VERSION 3.21)
project(consumer C)

find_package(etscope 0.1 CONFIG REQUIRED)

add_executable(with_static main.c)
target_link_libraries(with_static PRIVATE etscope::analysis)

add_executable(with_shared main.c)
target_link_libraries(with_shared PRIVATE etscope::shared)
