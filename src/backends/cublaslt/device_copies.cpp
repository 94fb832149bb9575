#include "backends/cublaslt/device_copies.h"

#include <algorithm>
#include <cstring>
#include <random>

#include "support/rounding.h"

namespace kb {

DeviceCopies::DeviceCopies(int64_t bytes)
    : bytes_(bytes), stride_(round_up(bytes, 256)), memory_(stride_) {}

void DeviceCopies::resize(int64_t count) {
  if (count == count_) return;
  memory_ = DeviceMemory();  // First, to make room.
  memory_ = DeviceMemory(stride_ * count);
  count_ = count;
}

void DeviceCopies::fill(bool with_noise) const {
  if (!with_noise) return KB_CU(cuMemsetD8, address(), 0, bytes_);
  std::vector<uint8_t> noise(std::min<int64_t>(bytes_, 4 << 20));
  std::minstd_rand random;
  for (uint8_t& byte : noise) byte = random() >> 8 & 0xbf;  // Under 2 in every float type.
  for (int64_t done = 0; done < bytes_; done += std::ssize(noise)) {
    KB_CU(cuMemcpyHtoD, address() + done, noise.data(), std::min(std::ssize(noise), bytes_ - done));
  }
}

// A cold run of a small problem has many thousands of copies.
bool DeviceCopies::travel_together() const { return bytes_ < (1 << 20); }

void DeviceCopies::upload(std::span<void* const> host) {
  resize(std::ssize(host));
  std::vector<std::byte> all(travel_together() ? stride_ * count_ : 0);
  for (int64_t i = 0; i < count_; ++i) {
    travel_together() ? void(std::memcpy(&all[i * stride_], host[i], bytes_))
                      : KB_CU(cuMemcpyHtoD, address(i), host[i], bytes_);
  }
  if (travel_together()) KB_CU(cuMemcpyHtoD, address(), all.data(), all.size());
}

void DeviceCopies::download(std::span<void* const> host) const {
  std::vector<std::byte> all(travel_together() ? stride_ * count_ : 0);
  if (travel_together()) KB_CU(cuMemcpyDtoH, all.data(), address(), all.size());
  for (int64_t i = 0; i < std::ssize(host); ++i) {
    travel_together() ? void(std::memcpy(host[i], &all[i * stride_], bytes_))
                      : KB_CU(cuMemcpyDtoH, host[i], address(i), bytes_);
  }
}

}  // namespace kb
