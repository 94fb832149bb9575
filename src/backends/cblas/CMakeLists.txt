add_backend_sources(blas_library.cpp cblas.cpp routines.cpp)
