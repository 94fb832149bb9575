add_backend_sources(gemm_mlir.cpp iree.cpp iree_runner.cpp iree_target.cpp)
embed_files(kb_backends iree_runner_files ${CMAKE_CURRENT_SOURCE_DIR}/runner.py)
