add_backend_sources(fusion.cpp)
