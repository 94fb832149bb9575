add_backend_sources(iree.cpp iree_module.cpp iree_runner.cpp)
embed_files(kb_backends iree_runner_files ${CMAKE_CURRENT_SOURCE_DIR}/runner.py)
