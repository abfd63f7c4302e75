# From 1.5 the wheel has the runtime as one target. A source build has it in parts, of which only the core is sure.
# An older wheel has it only inside a Python extension, whose target does not say how to use the headers.
set(has_module_api ${ETSCOPE_HOST})
if(TARGET executorch::runtime)
  set(runtime executorch::runtime)
elseif(TARGET executorch_core OR NOT TARGET _portable_lib)
  set(runtime executorch_core)
else()
  get_target_property(headers _portable_lib INTERFACE_INCLUDE_DIRECTORIES)
  list(GET headers 0 headers)
  set(runtime _portable_lib)
  set_property(TARGET _portable_lib APPEND PROPERTY INTERFACE_INCLUDE_DIRECTORIES
                                                    ${headers}/executorch/runtime/core/portable_type/c10)
  set_property(TARGET _portable_lib APPEND PROPERTY INTERFACE_COMPILE_DEFINITIONS
                                                    C10_USING_CUSTOM_GENERATED_MACROS ET_USE_THREADPOOL)
  if(NOT EXISTS ${headers}/executorch/runtime/executor/program.h)
    message(STATUS "etscope: no module API, since this ExecuTorch wheel has no runtime/executor headers")
    set(has_module_api OFF)
  endif()
endif()

# etscope::executorch is the tracer, and the module API where the system and the runtime allow it.
add_library(etscope_executorch STATIC tracer.cpp etdump_gen.cpp)
add_library(etscope::executorch ALIAS etscope_executorch)
target_link_libraries(etscope_executorch PUBLIC etscope_record ${runtime})
target_include_directories(etscope_executorch PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_features(etscope_executorch PUBLIC cxx_std_17)

if(ETSCOPE_HOST)
  target_compile_definitions(etscope_executorch PRIVATE ETSCOPE_HOST _GNU_SOURCE)
endif()

if(has_module_api)
  find_package(Threads REQUIRED)
  file(GLOB module_sources CONFIGURE_DEPENDS module/*.c module/*.cpp)
  target_sources(etscope_executorch PRIVATE ${module_sources})
  target_link_libraries(etscope_executorch PRIVATE Threads::Threads $<TARGET_NAME_IF_EXISTS:extension_threadpool>)
  if(TARGET extension_flat_tensor AND TARGET extension_named_data_map)
    target_link_libraries(etscope_executorch PRIVATE extension_flat_tensor extension_named_data_map)
    target_compile_definitions(etscope_executorch PRIVATE ETSCOPE_LINKS_WEIGHT_FILES)
  elseif(TARGET executorch::runtime)
    target_compile_definitions(etscope_executorch PRIVATE ETSCOPE_LINKS_WEIGHT_FILES)
  endif()
endif()

# etscope::delegate is the hooks alone: a backend that uses them needs no recorder.
add_library(etscope_delegate STATIC delegate_hooks.cpp)
add_library(etscope::delegate ALIAS etscope_delegate)
etscope_public_headers(etscope_delegate)
target_link_libraries(etscope_delegate PUBLIC ${runtime})
target_compile_features(etscope_delegate PRIVATE cxx_std_17)
target_link_libraries(etscope_executorch PUBLIC etscope_delegate)

# Before 1.5, ExecuTorch does not pass ET_EVENT_TRACER_ENABLED on to those who link it.
if(NOT DEFINED EXECUTORCH_ENABLE_EVENT_TRACER OR EXECUTORCH_ENABLE_EVENT_TRACER)
  target_compile_definitions(etscope_delegate INTERFACE ETSCOPE_DELEGATE_HOOKS)
endif()

option(ETSCOPE_VALUES "Let the tracers log tensors and other values" ON)
if(NOT ETSCOPE_VALUES)
  target_compile_definitions(etscope_record PRIVATE ETSCOPE_NO_VALUES)
  target_compile_definitions(etscope_executorch PRIVATE ETSCOPE_NO_VALUES)
endif()

if(NOT TARGET executorch::kernels_optimized)
  return()
endif()

# etscope::kernels is what the wheel can run on a CPU: its kernels and XNNPACK.
add_library(etscope_kernels INTERFACE)
add_library(etscope::kernels ALIAS etscope_kernels)
target_link_libraries(etscope_kernels INTERFACE executorch::kernels_optimized
                                                $<TARGET_NAME_IF_EXISTS:executorch::kernels_quantized>
                                                $<TARGET_NAME_IF_EXISTS:executorch::backend_xnnpack>)

if(ETSCOPE_ANALYSER AND has_module_api)
  include(${PROJECT_SOURCE_DIR}/src/runner/runner.cmake)
endif()

if(ETSCOPE_ANALYSER AND has_module_api AND CMAKE_SYSTEM_NAME STREQUAL Linux AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  add_subdirectory(preload)
endif()
