add_suite(backends kb_backends nlohmann_json::nlohmann_json)

# One library stands in for both the CUDA driver and cuBLASLt.
get_property(has_cuda GLOBAL PROPERTY KB_HAS_CUDA)
if(has_cuda)
  file(STRINGS ${CUDA_INCLUDE_DIR}/cublas_api.h major REGEX "define CUBLAS_VER_MAJOR")
  string(REGEX MATCH "[0-9]+" major "${major}")
  set(folder ${PROJECT_BINARY_DIR}/mock_cuda)
  add_library(mock_cuda MODULE mock_cuda/mock_cuda.cpp
    ${PROJECT_SOURCE_DIR}/src/formats/format.cpp)
  set_target_properties(mock_cuda PROPERTIES
    OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${folder})
  target_compile_options(mock_cuda PRIVATE -Og)
  target_include_directories(mock_cuda PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_include_directories(mock_cuda SYSTEM PRIVATE ${CUDA_INCLUDE_DIR})
  file(MAKE_DIRECTORY ${folder})
  file(CREATE_LINK libcuda.so.1 ${folder}/libcublasLt.so.${major} SYMBOLIC)
  add_dependencies(backends_tests mock_cuda)
endif()
