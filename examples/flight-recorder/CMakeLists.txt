if(TARGET etscope::kernels)
  add_executable(flight_recorder main.c)
  target_link_libraries(flight_recorder PRIVATE etscope::executorch etscope::kernels)
endif()
