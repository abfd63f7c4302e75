# What goes into the Python package: the library, the command and its runner.
set_target_properties(etscope_shared PROPERTIES NO_SONAME ON)
set_property(TARGET etscope_shared PROPERTY VERSION)
set_property(TARGET etscope_shared PROPERTY SOVERSION)
set_target_properties(etscope_runner PROPERTIES INSTALL_RPATH "$ORIGIN/../executorch/lib")
install(TARGETS etscope_shared etscope_cli etscope_runner DESTINATION etscope)
install(FILES bindings/python/_etscope_command.py DESTINATION .)
