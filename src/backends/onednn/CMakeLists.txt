add_backend_sources(matmul.cpp onednn.cpp onednn_library.cpp)
