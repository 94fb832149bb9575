#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "gemm/routes/loop.h"
#include "runtime/buffer.h"

namespace kb::gemm {

// Carries out one plan, as often as asked. All memory is allocated beforehand.
class Executor {
 public:
  explicit Executor(Plan plan);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  // If this is not 0, run() takes the constant operand in the form that pack() gives it, in so many
  // bytes aligned to 64.
  int64_t packed_bytes() const;
  void pack(const void* constant, void* packed) const;

  // The matrices are the caller's, whether or not the plan swaps them.
  void run(const void* a, const void* b, void* c, const void* bias);

 private:
  // The tasks that one thread starts on. Any thread that has finished its own may take the rest.
  struct alignas(2 * kCacheLine) Share {
    std::atomic<size_t> next;
    size_t begin;
    size_t end;
  };

  void list_shares();
  void work(int thread, int team, const Matrices& matrices);
  void add_up_parts(const Matrices& matrices);

  Plan plan_;
  std::vector<Task> tasks_;
  std::vector<Share> shares_;
  std::vector<std::unique_ptr<Loop>> loops_;  // One for each thread.
  Parts parts_;
  Buffer part_memory_;
};

}  // namespace kb::gemm
