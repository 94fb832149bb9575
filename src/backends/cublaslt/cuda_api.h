#pragma once

#include <cublasLt.h>
#include <cuda.h>

#include <memory>
#include <string>
#include <type_traits>

#include "backends/common/library.h"

// CUDA's driver and cuBLASLt, loaded on first use, so that the program starts where they are
// absent.
namespace kb {

const Library& cuda_driver();  // These throw Error if there is none.
const Library& cublaslt_library();

// These throw Error, or Unsupported for a lack of device memory.
void check_cuda(CUresult status, const char* function);
void check_cuda(cublasStatus_t status, const char* function);

// A function with the header's own type. The header maps many names to versioned ones by macros,
// which have been expanded by the time that the name is quoted.
#define KB_CUDA_FUNCTION(library, name) KB_CUDA_SYMBOL(library, name)
#define KB_CUDA_SYMBOL(library, name)                                       \
  ([] {                                                                     \
    static auto* const loaded = library().require<decltype(::name)>(#name); \
    return loaded;                                                          \
  }())

// Calls, each with its status checked.
#define KB_CU(name, ...) check_cuda(KB_CUDA_FUNCTION(cuda_driver, name)(__VA_ARGS__), #name)
#define KB_LT(name, ...) check_cuda(KB_CUDA_FUNCTION(cublaslt_library, name)(__VA_ARGS__), #name)

// A handle, with the function that destroys it.
template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

}  // namespace kb
