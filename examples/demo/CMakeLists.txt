if(TARGET etscope::kernels)
  add_executable(run_model run_model.c)
  target_link_libraries(run_model PRIVATE etscope::executorch etscope::kernels)
endif()
