add_layer(runtime USES OpenMP::OpenMP_CXX)
target_include_directories(kb_runtime PRIVATE ${GENERATED_DIR})
