add_backend_sources(compiled.cpp flag_sets.cpp kernel_builder.cpp)
target_link_libraries(kb_backends PRIVATE tomlplusplus::tomlplusplus)

embed_files(kb_backends flag_set_files ${PROJECT_SOURCE_DIR}/configs/flags.toml)
embed_files(kb_backends kernel_template_files ${CMAKE_CURRENT_SOURCE_DIR}/template/kernel.cpp)
set(headers steps.h lanes.h exp_log.h functions.h half.h fp8.h)
list(TRANSFORM headers PREPEND ${PROJECT_SOURCE_DIR}/src/gemm/epilogue/)
embed_files(kb_backends kernel_header_files
  ${PROJECT_SOURCE_DIR}/include/kernel_bench/plugin.h ${headers})
