target_link_libraries(kb_gemm PRIVATE kb_machine)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(kb_native OBJECT ${sources})
target_link_libraries(kb_native PRIVATE kb_gemm kb_machine tomlplusplus::tomlplusplus)
target_compile_definitions(kb_native PRIVATE KB_VERSION="${PROJECT_VERSION}")
embed_files(kb_native default_rate_files ${PROJECT_SOURCE_DIR}/configs/rates.toml)
set_target_properties(kb_native PROPERTIES UNITY_BUILD ON)

add_backend_sources($<TARGET_OBJECTS:kb_native>)
target_link_libraries(kb_backends PUBLIC kb_gemm PRIVATE tomlplusplus::tomlplusplus)
target_compile_definitions(kb_backends PRIVATE $<$<BOOL:${BUILD_STATIC}>:KB_STATIC>)
