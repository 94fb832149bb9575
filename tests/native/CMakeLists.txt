add_subdirectory(properties)
add_suite(native kb_machine)
add_dependencies(native_tests native_properties)
