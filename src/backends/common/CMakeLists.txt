add_backend_sources(library.cpp narrow.cpp pinning.cpp scratch.cpp)
target_link_libraries(kb_backends PRIVATE OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
