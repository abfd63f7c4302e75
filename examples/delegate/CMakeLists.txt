if(NOT TARGET etscope::delegate)
  return()
endif()

# Loading the library registers the backend: etscope run --library libetscope_example_delegate.so
add_library(etscope_example_delegate MODULE accelerator.c backend.cpp)
target_link_libraries(etscope_example_delegate PRIVATE etscope::delegate)
set_target_properties(etscope_example_delegate PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
