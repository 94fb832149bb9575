add_subdirectory(properties)
add_suite(native kb_machine)
add_dependencies(native_tests native_properties)
target_compile_definitions(native_tests PRIVATE
  "AVX2_IS_BUILT=$<IN_LIST:avx2,${BUILT_ISA_LEVELS}>")
