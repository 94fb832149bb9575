#pragma once

#include <atomic>
#include <csignal>
#include <cstddef>
#include <deque>
#include <span>
#include <vector>

namespace kb {

// Makes the whole pages of some zones inaccessible for as long as it lives. An access, from any
// thread, is recorded and then let through. There can be one fence at a time.
class Fence {
 public:
  struct Zone {
    std::span<std::byte> pages;
    // The outermost addresses that faulted. A page faults once.
    std::atomic<std::byte*> lowest = nullptr;
    std::atomic<std::byte*> highest = nullptr;
  };

  explicit Fence(const std::vector<std::span<std::byte>>& zones);  // Throws Error.
  Fence(const Fence&) = delete;
  ~Fence();

  const Zone& zone(size_t index) const { return zones_[index]; }

 private:
  static void on_fault(int signal, siginfo_t* info, void* context);

  std::deque<Zone> zones_;
  struct sigaction previous_ {};
};

}  // namespace kb
