add_backend_sources(plugin.cpp)
