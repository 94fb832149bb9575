add_layer(backends USES kb_machine kb_runtime)

# add_backend_sources(FILE...): adds files of the calling folder to the layer.
function(add_backend_sources)
  target_sources(kb_backends PRIVATE ${ARGN})
endfunction()

add_subdirectory(common)
add_subdirectory(native)
add_subdirectory(onednn)
add_subdirectory(cblas)
add_subdirectory(plugin)
add_subdirectory(compiled)
add_subdirectory(iree)
add_subdirectory(cublaslt)
