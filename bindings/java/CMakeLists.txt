# libetscope_jni, the native half of the Java binding. Maven builds the other half.
if(NOT TARGET etscope::executorch)
  return()
endif()

# The NDK has jni.h among its system headers.
if(NOT ANDROID)
  find_package(JNI QUIET)
  if(NOT JAVA_INCLUDE_PATH)
    message(STATUS "etscope: no Java binding, since no JDK was found")
    return()
  endif()
endif()

add_library(etscope_jni SHARED src/main/c/etscope_jni.c)
target_include_directories(etscope_jni SYSTEM PRIVATE ${JAVA_INCLUDE_PATH} ${JAVA_INCLUDE_PATH2})
target_link_libraries(etscope_jni PRIVATE etscope::executorch $<TARGET_NAME_IF_EXISTS:etscope::kernels>)
set_target_properties(etscope_jni PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Android 15 may have 16 KB pages, and Google Play requires libraries that load on them. Only the NDK's latest
# versions link that way by default.
if(CMAKE_SYSTEM_NAME MATCHES "Android|Linux")
  target_link_options(etscope_jni PRIVATE LINKER:-z,max-page-size=16384)
endif()
