add_backend_sources(aocl.cpp blas_library.cpp cblas.cpp mkl.cpp routines.cpp)
