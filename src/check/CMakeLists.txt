add_layer(check USES kb_backends)
target_compile_options(kb_check PUBLIC -fopenmp-simd)
