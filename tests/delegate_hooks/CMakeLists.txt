if(NOT TARGET etscope::delegate)
  return()
endif()

add_executable(delegate_hooks_driver driver.cpp hooks.c)
target_link_libraries(delegate_hooks_driver PRIVATE etscope::delegate etscope::executorch executorch::etdump)
