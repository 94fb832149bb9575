#pragma once

#include <atomic>
#include <vector>

#include "gemm/engine/task_runner.h"

namespace kb::native {

// Carries out one plan, as often as asked. All memory is allocated beforehand.
class Executor {
 public:
  explicit Executor(const Plan& plan);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  // The matrices are those of the problem, whether or not the plan swaps them.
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
  std::vector<TaskRunner> runners_;
  Buffer parts_;  // Where K is split: for each product and part, sums for all of C.
};

}  // namespace kb::native
