#include "support/parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

namespace kb {

void for_each_in_parallel(int64_t threads, int64_t count,
                          const std::function<void(int64_t)>& work) {
  std::atomic<int64_t> next = 0;
  std::atomic<bool> has_failed = false;
  std::exception_ptr failure;
  const auto take_items = [&] {
    try {
      for (int64_t item = next++; item < count && !has_failed; item = next++) work(item);
    } catch (...) {
      if (!has_failed.exchange(true)) failure = std::current_exception();
    }
  };
  std::vector<std::jthread> pool(std::min(std::max<int64_t>(threads, 1), count));
  for (std::jthread& thread : pool) thread = std::jthread(take_items);
  pool.clear();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace kb
