#include "gemm/engine/executor.h"

#include <omp.h>

#include <algorithm>

namespace kb::native {
namespace {

// Neighbours in the list share their block of B.
std::vector<Task> cut(const Task& whole, int64_t products, const Extent& size) {
  const auto [rows, columns, depth] = whole.size;
  std::vector<Task> pieces;
  for (int64_t product = 0; product < whole.products; product += products) {
    for (int64_t k = 0; k < depth; k += size.depth) {
      for (int64_t column = 0; column < columns; column += size.columns) {
        for (int64_t row = 0; row < rows; row += size.rows) {
          pieces.push_back(
              {.product = whole.product + product,
               .products = std::min(products, whole.products - product),
               .origin = {whole.origin.rows + row, whole.origin.columns + column,
                          whole.origin.depth + k},
               .size = {std::min(size.rows, rows - row), std::min(size.columns, columns - column),
                        std::min(size.depth, depth - k)}});
        }
      }
    }
  }
  return pieces;
}

}  // namespace

Executor::Executor(const Plan& plan) : plan_(plan), shares_(plan.share_count()) {
  list_shares();
  runners_.reserve(plan.threads);
  for (int thread = 0; thread < plan.threads; ++thread) runners_.emplace_back(plan_);
  if (plan.depth_parts() > 1) {
    parts_ = Buffer::touched(plan.product.batch * plan.depth_parts() * runners_[0].part_bytes() +
                             kCacheLine);
  }
}

void Executor::list_shares() {
  const Product& p = plan_.product;
  const Task all = {.product = 0, .products = p.batch, .origin = {}, .size = {p.m, p.n, p.k}};
  auto share = shares_.begin();
  for (const Task& piece : cut(all, plan_.share_batch, plan_.share)) {
    share->next = share->begin = tasks_.size();
    for (const Task& task : cut(piece, plan_.task_batch, plan_.task)) tasks_.push_back(task);
    share++->end = tasks_.size();
  }
}

void Executor::run(const void* a, const void* b, void* c, const void* bias) {
  if (plan_.swapped) std::swap(a, b);
  const Matrices matrices = {static_cast<const char*>(a), static_cast<const char*>(b),
                             static_cast<char*>(c), static_cast<const char*>(bias),
                             parts_.data<char>()};
  if (plan_.threads == 1) {
    work(0, 1, matrices);
  } else {
#pragma omp parallel num_threads(plan_.threads) firstprivate(matrices)
    work(omp_get_thread_num(), omp_get_num_threads(), matrices);
  }
  if (parts_.data<char>() != nullptr) add_up_parts(matrices);
  if (tasks_.size() > shares_.size() && plan_.threads > 1) {
    for (Share& share : shares_) share.next.store(share.begin, std::memory_order_relaxed);
  }
}

// OpenMP may grant a smaller team than was asked for.
void Executor::work(int thread, int team, const Matrices& matrices) {
  TaskRunner& runner = runners_[thread];
  runner.begin_call(matrices);
  const auto run_task = [&](size_t i, size_t end) {
    runner.run(tasks_[i], i + 1 < end ? &tasks_[i + 1] : nullptr);
  };
  if (team == 1) {
    for (size_t i = 0; i < tasks_.size(); ++i) run_task(i, tasks_.size());
  } else if (tasks_.size() <= shares_.size()) {
    for (size_t i = thread; i < tasks_.size(); i += team) run_task(i, 0);
  } else {
    for (size_t turn = 0; turn < shares_.size(); ++turn) {
      Share& share = shares_[(thread + turn) % shares_.size()];
      for (size_t i = 0; (i = share.next.fetch_add(1, std::memory_order_relaxed)) < share.end;) {
        run_task(i, share.end);
      }
    }
  }
}

void Executor::add_up_parts(const Matrices& matrices) {
  const Product& p = plan_.product;
  const Family& family = plan_.family();
  TaskRunner& runner = runners_[0];
  const int64_t bytes = runner.part_bytes();
  const int64_t vectors = divide_up(p.m * runner.sums_stride(), family.lanes * family.word_bytes);
  for (int64_t product = 0; product < p.batch; ++product) {
    char* total = matrices.parts + product * plan_.depth_parts() * bytes;
    for (int64_t part = 1; part < plan_.depth_parts(); ++part) {
      family.add(total + part * bytes, vectors, total);
    }
    runner.merge(product, {total, runner.sums_stride()}, 0, 0, p.m, p.n);
  }
}

}  // namespace kb::native
