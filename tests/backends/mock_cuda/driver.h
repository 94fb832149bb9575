#pragma once

#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ptx.h"

// A stand-in for libcuda on the CPU. It holds its caller to the documented rules, and ends the
// process on a breach. Its clock moves by a fixed time for each kernel, and not for copies.
#define REQUIRE(rule) \
  ((rule) ? void() : (std::fputs("mock CUDA: broken rule: " #rule "\n", stderr), std::abort()))

using Work = std::vector<std::function<void()>>;
struct CUstream_st {
  std::optional<Work> capture;
};
struct CUevent_st {
  double milliseconds = -1;
};
struct CUgraph_st {
  Work work;
};
struct CUgraphExec_st : CUgraph_st {};
struct CUfunc_st : PtxKernel {};
struct CUmod_st {
  std::string text;
  std::map<std::string, CUfunc_st> kernels;
};

inline struct {
  bool has_context = false;
  bool copy_in_flight = false;
  double milliseconds = 0;
  std::map<uint64_t, size_t, std::greater<>> allocations;
} mock;

inline void check_device_range(uint64_t address, size_t bytes) {
  const auto block = mock.allocations.lower_bound(address);
  REQUIRE(block != mock.allocations.end() && address + bytes <= block->first + block->second);
}

inline CUresult submit(CUstream stream, const std::function<void()>& work) {
  REQUIRE(stream != nullptr && !mock.copy_in_flight);
  stream->capture ? stream->capture->push_back(work) : work();
  return CUDA_SUCCESS;
}

template <class Value, class Given>
CUresult give(Value* place, Given value) {
  *place = value;
  return CUDA_SUCCESS;
}

template <class Object>
CUresult destroy(Object* object) {
  delete object;
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned) {
  return std::getenv("MOCK_NO_DEVICE") ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}
CUresult cuGetErrorString(CUresult, const char** text) { return give(text, "a mock error"); }
CUresult cuDriverGetVersion(int* version) { return give(version, CUDA_VERSION); }
CUresult cuDeviceGetCount(int* count) { return give(count, 1); }
CUresult cuDeviceGet(CUdevice* device, int number) { return give(device, number); }
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) { return give(bytes, 8 << 20); }
CUresult cuMemGetInfo(size_t* free, size_t* total) { return give(free, *total = 8 << 20); }
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) {
  return give(context, reinterpret_cast<CUcontext>(&mock));
}
CUresult cuCtxSetCurrent(CUcontext context) { return give(&mock.has_context, context != nullptr); }

CUresult cuDeviceGetName(char* name, int size, CUdevice) {
  std::snprintf(name, size, "Mock GPU");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
  if (attribute == CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE) return give(value, 4096);
  if (attribute == CU_DEVICE_ATTRIBUTE_CLOCK_RATE) return give(value, 1500000);
  return give(value, attribute == CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR ? 256 : 2);
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  REQUIRE(mock.has_context && bytes > 0);
  if (bytes > 32 << 20) return CUDA_ERROR_OUT_OF_MEMORY;
  *address = reinterpret_cast<CUdeviceptr>(std::aligned_alloc(256, (bytes + 255) / 256 * 256));
  return give(&mock.allocations[*address], bytes);
}

CUresult cuMemFree(CUdeviceptr address) {
  REQUIRE(mock.allocations.erase(address) == 1);
  std::free(reinterpret_cast<void*>(address));
  return CUDA_SUCCESS;
}

CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, size_t bytes) {
  check_device_range(to, bytes);
  std::memset(reinterpret_cast<void*>(to), value, bytes);
  return give(&mock.copy_in_flight, true);
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t bytes) {
  check_device_range(to, bytes);
  std::memcpy(reinterpret_cast<void*>(to), from, bytes);
  return give(&mock.copy_in_flight, true);
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) {
  check_device_range(from, bytes);
  std::memcpy(to, reinterpret_cast<void*>(from), bytes);
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream* stream, unsigned) { return give(stream, new CUstream_st); }
CUresult cuStreamDestroy(CUstream stream) { return destroy(stream); }

CUresult cuStreamSynchronize(CUstream stream) {
  if (stream == CU_STREAM_LEGACY) return give(&mock.copy_in_flight, false);
  REQUIRE(!stream->capture);
  return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode) {
  REQUIRE(!stream->capture);
  return give(&stream->capture, Work());
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  *graph = new CUgraph_st{stream->capture.value()};
  return give(&stream->capture, std::nullopt);
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* replay, CUgraph graph, unsigned long long) {
  return give(replay, new CUgraphExec_st{*graph});
}
CUresult cuGraphUpload(CUgraphExec, CUstream) { return CUDA_SUCCESS; }
CUresult cuGraphDestroy(CUgraph graph) { return destroy(graph); }
CUresult cuGraphExecDestroy(CUgraphExec replay) { return destroy(replay); }

CUresult cuGraphLaunch(CUgraphExec replay, CUstream stream) {
  for (const auto& work : replay->work) submit(stream, work);
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent* event, unsigned) { return give(event, new CUevent_st); }
CUresult cuEventDestroy(CUevent event) { return destroy(event); }

CUresult cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned flags) {
  REQUIRE((flags == CU_EVENT_RECORD_EXTERNAL) == stream->capture.has_value());
  return submit(stream, [event] { event->milliseconds = mock.milliseconds; });
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent stop) {
  REQUIRE(start->milliseconds >= 0 && stop->milliseconds >= start->milliseconds);
  return give(milliseconds, stop->milliseconds - start->milliseconds);
}

CUresult cuModuleLoadData(CUmodule* module, const void* text) {
  return give(module, new CUmod_st{static_cast<const char*>(text)});
}
CUresult cuModuleUnload(CUmodule module) { return destroy(module); }

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return give(function,
              &module->kernels.emplace(name, CUfunc_st{{module->text, name}}).first->second);
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned blocks, unsigned, unsigned, unsigned lanes,
                        unsigned, unsigned, unsigned, CUstream stream, void** pointers, void**) {
  std::vector<uint64_t> parameters(kernel->parameter_count());
  for (uint64_t& parameter : parameters) parameter = *static_cast<uint64_t*>(*pointers++);
  return submit(stream, [=] {
    for (unsigned thread = 0; thread < blocks * lanes; ++thread) {
      kernel->run(parameters, thread / lanes, thread % lanes, [](uint64_t address, size_t bytes) {
        REQUIRE(address % bytes == 0);
        check_device_range(address, bytes);
      });
    }
    mock.milliseconds += 0.5;
  });
}
