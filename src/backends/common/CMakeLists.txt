add_backend_sources(build_cache.cpp compiler.cpp fusion.cpp library.cpp passes.cpp product_loop.cpp routine.cpp
  working_memory.cpp)
target_link_libraries(kb_backends PRIVATE ${CMAKE_DL_LIBS})
