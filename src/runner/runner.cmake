# etscope-runner, the child process of `etscope run`. It is built only against ExecuTorch's wheel.
file(GLOB runner_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c ${CMAKE_CURRENT_LIST_DIR}/*.cpp)
add_executable(etscope_runner ${runner_sources})
target_link_libraries(etscope_runner PRIVATE etscope_executorch etscope_kernels etscope_internal ${CMAKE_DL_LIBS}
                                             Threads::Threads)
set_target_properties(etscope_runner PROPERTIES OUTPUT_NAME etscope-runner)

# These loops measure the machine, so they must be as fast as it is in every kind of build.
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/peak_kernels.c PROPERTIES COMPILE_OPTIONS
                            "-O2;-ffp-contract=fast;-fno-sanitize=all;-fno-profile-arcs")

# Both programs name the version that the runner needs. pip builds against a wheel that it then removes.
set(built_for ETS_EXECUTORCH_VERSION="${executorch_VERSION}")
set(lasting_wheel $<$<NOT:$<BOOL:${SKBUILD}>>:${ETSCOPE_WHEEL_DIR}>)
target_compile_definitions(etscope_runner PRIVATE ${built_for})
target_compile_definitions(etscope_cli PRIVATE ${built_for} ETS_EXECUTORCH_WHEEL="${lasting_wheel}")
