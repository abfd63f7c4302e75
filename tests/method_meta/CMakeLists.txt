if(TARGET executorch::runtime)
  add_executable(print_method_meta print_method_meta.cpp)
  target_link_libraries(print_method_meta PRIVATE executorch::runtime)
endif()
