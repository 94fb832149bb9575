add_layer(measure USES kb_backends OpenMP::OpenMP_CXX)
