# Only CUDA's headers are needed: its libraries are loaded at run time.
option(WITH_CUDA "Build the cublaslt backend where the CUDA headers are found" ON)
if(WITH_CUDA AND NOT BUILD_STATIC AND NOT CMAKE_CROSSCOMPILING)
  find_path(CUDA_INCLUDE_DIR cublasLt.h PATH_SUFFIXES include
    HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda /opt/cuda)
endif()

add_backend_sources(column_major.cpp)
if(WITH_CUDA AND NOT BUILD_STATIC AND EXISTS "${CUDA_INCLUDE_DIR}/cuda.h")
  add_backend_sources(cublaslt.cpp cuda_api.cpp device.cpp device_copies.cpp device_gemm.cpp
    lt_matmul.cpp)
  target_include_directories(kb_backends SYSTEM PRIVATE ${CUDA_INCLUDE_DIR})
  embed_files(kb_backends cuda_kernel_files ${CMAKE_CURRENT_SOURCE_DIR}/kernels.ptx)
  set_property(GLOBAL PROPERTY KB_HAS_CUDA ON)
else()
  message(STATUS "Building without the cublaslt backend")
  add_backend_sources(absent.cpp)
endif()
