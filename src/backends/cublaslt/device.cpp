#include "backends/cublaslt/device.h"

#include <fstream>

#include "support/embedded.h"
#include "support/text.h"

namespace kb {

std::span<const EmbeddedFile> cuda_kernel_files();

namespace {

int device_number(const std::string& name) {
  if (name.empty() || name == "cuda") return 0;
  const std::optional<int64_t> number = name.starts_with("cuda") || parse_integer(name)
                                            ? parse_integer(split(name, ":/").back())
                                            : std::nullopt;
  if (!number || *number < 0 || *number > 1023) {
    throw Error("the device '{}' does not suit the target cuda; choose a number or cuda://N", name);
  }
  return static_cast<int>(*number);
}

Owned<CUevent> make_event() {
  CUevent event = nullptr;
  KB_CU(cuEventCreate, &event, CU_EVENT_DEFAULT);
  return {event, KB_CUDA_FUNCTION(cuda_driver, cuEventDestroy)};
}

}  // namespace

DeviceMemory::DeviceMemory(int64_t bytes) {
  if (bytes == 0) return;
  CUdeviceptr address = 0;
  try {
    KB_CU(cuMemAlloc, &address, bytes);
  } catch (const Unsupported&) {
    size_t free = 0;
    size_t total = 0;
    KB_CU(cuMemGetInfo, &free, &total);
    throw Unsupported("needs {} more of device memory, and {} is free", format_bytes(bytes),
                      format_bytes(free));
  }
  memory_.reset(reinterpret_cast<void*>(address),
                [free = KB_CUDA_FUNCTION(cuda_driver, cuMemFree)](void* memory) {
                  free(reinterpret_cast<CUdeviceptr>(memory));
                });
}

Device::Device(const std::string& name) {
  const int number = device_number(name);
  cuda_driver();
  int count = 0;
  try {
    KB_CU(cuInit, 0);
    KB_CU(cuDeviceGetCount, &count);
  } catch (const Error& reason) {
    throw Error("no CUDA driver or device was found: {}", reason.what());
  }
  if (number >= count) {
    throw Error("no CUDA device {} was found: there are {}, from 0", number, count);
  }
  int version = 0;
  KB_CU(cuDriverGetVersion, &version);
  if (version / 1000 < CUDA_VERSION / 1000) {
    throw Error("this build needs a driver for CUDA {}, and the one installed is for CUDA {}",
                CUDA_VERSION / 1000, version / 1000);
  }
  KB_CU(cuDeviceGet, &device_, number);
  // cuBLASLt works in the primary context. It is kept until the process ends.
  CUcontext context = nullptr;
  KB_CU(cuDevicePrimaryCtxRetain, &context, device_);
  KB_CU(cuCtxSetCurrent, context);

  CUstream stream = nullptr;
  KB_CU(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
  stream_.reset(stream, KB_CUDA_FUNCTION(cuda_driver, cuStreamDestroy));
  start_ = make_event();
  stop_ = make_event();

  CUmodule module = nullptr;
  KB_CU(cuModuleLoadData, &module, std::string(cuda_kernel_files().front().text).c_str());
  module_.reset(module, KB_CUDA_FUNCTION(cuda_driver, cuModuleUnload));
  for (const char* kernel : {"pack", "finish", "stream"}) {
    KB_CU(cuModuleGetFunction, &kernels_[kernel], module, kernel);
  }
}

int Device::attribute(CUdevice_attribute which) const {
  int value = 0;
  KB_CU(cuDeviceGetAttribute, &value, which, device_);
  return value;
}

int64_t Device::memory_bytes() const {
  size_t bytes = 0;
  KB_CU(cuDeviceTotalMem, &bytes, device_);
  return static_cast<int64_t>(bytes);
}

std::map<std::string, std::string> Device::facts() const {
  char name[256] = {};
  KB_CU(cuDeviceGetName, name, sizeof name - 1, device_);
  int version = 0;
  KB_CU(cuDriverGetVersion, &version);
  std::string release;
  std::ifstream("/sys/module/nvidia/version") >> release;
  const auto megahertz = [this](CUdevice_attribute clock) {
    return fmt::format("{} MHz", attribute(clock) / 1000);
  };
  return {{"device", name},
          {"architecture",
           fmt::format("sm_{}{}", attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                       attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR))},
          {"multiprocessors", std::to_string(attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT))},
          {"memory", format_bytes(memory_bytes())},
          {"l2_cache", format_bytes(attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE))},
          {"clock", megahertz(CU_DEVICE_ATTRIBUTE_CLOCK_RATE)},
          {"memory_clock", megahertz(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE)},
          {"driver", std::string(trim(fmt::format("{} for CUDA {}.{}", release, version / 1000,
                                                  version % 1000 / 10)))}};
}

void Device::launch_with(const char* kernel, std::vector<uint64_t> parameters) const {
  constexpr int kBlock = 256;
  std::vector<void*> pointers;
  pointers.reserve(parameters.size());
  for (uint64_t& parameter : parameters) pointers.push_back(&parameter);
  KB_CU(cuLaunchKernel, kernels_.at(kernel), (parameters[0] + kBlock - 1) / kBlock, 1, 1, kBlock, 1,
        1,
        /*sharedMemBytes=*/0, stream(), pointers.data(), /*extra=*/nullptr);
}

void Device::wait() const {
  // A copy from pageable memory may return before it has arrived, and our stream would not wait.
  KB_CU(cuStreamSynchronize, CU_STREAM_LEGACY);
  KB_CU(cuStreamSynchronize, stream());
}

double Device::time(const std::function<void()>& queue) const {
  KB_CU(cuStreamBeginCapture, stream(), CU_STREAM_CAPTURE_MODE_RELAXED);
  CUgraph graph = nullptr;
  try {
    // Without this flag a captured event only orders streams, and takes no time stamp.
    KB_CU(cuEventRecordWithFlags, start_.get(), stream(), CU_EVENT_RECORD_EXTERNAL);
    queue();
    KB_CU(cuEventRecordWithFlags, stop_.get(), stream(), CU_EVENT_RECORD_EXTERNAL);
  } catch (const Error&) {
    KB_CUDA_FUNCTION(cuda_driver, cuStreamEndCapture)(stream(), &graph);  // Frees the stream.
    throw;
  }
  KB_CU(cuStreamEndCapture, stream(), &graph);
  const Owned<CUgraph> captured(graph, KB_CUDA_FUNCTION(cuda_driver, cuGraphDestroy));
  CUgraphExec replay = nullptr;
  KB_CU(cuGraphInstantiateWithFlags, &replay, graph, 0);
  const Owned<CUgraphExec> instantiated(replay, KB_CUDA_FUNCTION(cuda_driver, cuGraphExecDestroy));
  KB_CU(cuGraphUpload, replay, stream());
  KB_CU(cuGraphLaunch, replay, stream());
  KB_CU(cuStreamSynchronize, stream());
  float milliseconds = 0;
  KB_CU(cuEventElapsedTime, &milliseconds, start_.get(), stop_.get());
  return 1e-3 * milliseconds;
}

}  // namespace kb
