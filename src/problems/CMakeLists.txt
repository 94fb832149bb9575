add_layer(problems USES kb_support kb_formats nlohmann_json::nlohmann_json ${PCRE2_LIBRARY})
file(GLOB importers CONFIGURE_DEPENDS import/*.cpp)
target_sources(kb_problems PRIVATE ${importers})
set_target_properties(kb_problems PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
# Slow to compile, and never on a hot path.
set_source_files_properties(import/model_config.cpp PROPERTIES COMPILE_OPTIONS -O1)

# The catalogue, in the order of the output.
set(sets llama8b_prefill llama13bmatvec llama70bmatvec llama13bskinny llama70bskinny gpt4compute
  llama70bmemory compute unet square tk gpt4memory)
list(TRANSFORM sets REPLACE ".+" "${PROJECT_SOURCE_DIR}/configs/sets/\\0.toml")
embed_files(kb_problems catalogue_files ${sets})
