add_backend_sources(build_cache.cpp compiler.cpp library.cpp narrow.cpp scratch.cpp)
target_link_libraries(kb_backends PRIVATE OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
