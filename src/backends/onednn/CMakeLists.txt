add_backend_sources(onednn.cpp onednn_library.cpp)
