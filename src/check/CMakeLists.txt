add_layer(check USES kb_backends)
set_target_properties(kb_check PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(kb_check PUBLIC -fopenmp-simd)
