#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "backends/cublaslt/cuda_api.h"

namespace kb {

// Memory on the device, aligned to 256 bytes.
class DeviceMemory {
 public:
  explicit DeviceMemory(int64_t bytes = 0);  // Throws Unsupported if there is too little.
  CUdeviceptr address() const { return reinterpret_cast<CUdeviceptr>(memory_.get()); }

 private:
  std::shared_ptr<void> memory_;
};

// One GPU, with the stream that all work goes to. No setting of it is changed.
class Device {
 public:
  // `name` is empty, a number, "cuda" or "cuda://N". Throws Error if there is no such device.
  explicit Device(const std::string& name);

  int attribute(CUdevice_attribute which) const;
  int64_t memory_bytes() const;
  std::map<std::string, std::string> facts() const;
  CUstream stream() const { return stream_.get(); }

  // Queues a kernel of kernels.ptx on `threads` threads, which is its first parameter too.
  template <class... Parameters>
  void launch(const char* kernel, int64_t threads, Parameters... parameters) const {
    launch_with(kernel, {static_cast<uint64_t>(threads), static_cast<uint64_t>(parameters)...});
  }
  // Waits for the stream, and for copies to the device.
  void wait() const;
  // The device's time for what `queue` puts on the stream. That is captured and replayed as a
  // graph, between two events, so that the host's cost of launching is no part of it.
  double time(const std::function<void()>& queue) const;

 private:
  void launch_with(const char* kernel, std::vector<uint64_t> parameters) const;

  CUdevice device_ = 0;
  Owned<CUstream> stream_;
  Owned<CUevent> start_, stop_;
  Owned<CUmodule> module_;
  std::map<std::string, CUfunction> kernels_;
};

}  // namespace kb
