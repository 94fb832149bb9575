add_layer(runtime USES OpenMP::OpenMP_CXX)
