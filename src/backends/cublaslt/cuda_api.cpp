#include "backends/cublaslt/cuda_api.h"

#include <cstdlib>

namespace kb {

const Library& cuda_driver() {
  static const Library driver({"libcuda.so.1"},
                              "no CUDA driver or device was found: libcuda.so.1 is missing");
  return driver;
}

const Library& cublaslt_library() {
  static const Library library = [] {
    const std::string file = fmt::format("libcublasLt.so.{}", CUBLAS_VER_MAJOR);
    std::vector<std::string> candidates = {file};
    for (const char* root : std::initializer_list<const char*>{
             std::getenv("CUDA_HOME"), std::getenv("CUDA_PATH"), "/usr/local/cuda", "/opt/cuda"}) {
      if (root != nullptr) candidates.push_back(fmt::format("{}/lib64/{}", root, file));
    }
    return Library(candidates, fmt::format("cannot find {}: install the libraries of CUDA {}, or "
                                           "put their folder on LD_LIBRARY_PATH",
                                           file, CUDA_VERSION / 1000));
  }();
  return library;
}

void check_cuda(CUresult status, const char* function) {
  if (status == CUDA_SUCCESS) return;
  if (status == CUDA_ERROR_OUT_OF_MEMORY) {
    throw Unsupported("the device has too little free memory");
  }
  const char* reason = nullptr;
  KB_CUDA_FUNCTION(cuda_driver, cuGetErrorString)(status, &reason);
  throw Error("{} failed with error {}: {}", function, static_cast<int>(status),
              reason != nullptr ? reason : "unknown");
}

void check_cuda(cublasStatus_t status, const char* function) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw Error("{} failed: {}", function,
              KB_CUDA_FUNCTION(cublaslt_library, cublasLtGetStatusString)(status));
}

}  // namespace kb
