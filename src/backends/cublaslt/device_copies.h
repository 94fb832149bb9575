#pragma once

#include <span>

#include "backends/cublaslt/device.h"

namespace kb {

// Copies of one operand on the device, each aligned to 256 bytes.
class DeviceCopies {
 public:
  explicit DeviceCopies(int64_t bytes = 0);  // Of each copy. There is one at first.

  bool is_empty() const { return bytes_ == 0; }
  CUdeviceptr address(int64_t copy = 0) const { return memory_.address() + copy * stride_; }

  void resize(int64_t count);        // Their contents are lost.
  void fill(bool with_noise) const;  // The first, with small finite values or with zeros.
  void upload(std::span<void* const> host);
  void download(std::span<void* const> host) const;

 private:
  bool travel_together() const;

  int64_t bytes_, stride_, count_ = 1;
  DeviceMemory memory_;
};

}  // namespace kb
