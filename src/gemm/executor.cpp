#include "gemm/executor.h"

#include <algorithm>

#include "gemm/routes/route.h"
#include "runtime/team.h"

namespace kb::gemm {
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

// A share as it stands, or its part of each of its groups.
std::vector<Task> parts_of(const Task& share, const Product& p) {
  if (p.groups.empty()) return {share};
  std::vector<Task> parts;
  for (int64_t i = share.product; i < share.product + share.products; ++i) {
    Task& part = parts.emplace_back(share);
    part.product = p.groups[i].matrix;
    part.products = 1;
    const auto side = p.swapped ? &Extent::columns : &Extent::rows;
    part.origin.*side = p.groups[i].first;
    part.size.*side = p.groups[i].lines;
  }
  return parts;
}

}  // namespace

Executor::Executor(Plan plan) : plan_(std::move(plan)), shares_(plan_.shares()), parts_(plan_) {
  list_shares();
  for (int thread = 0; thread < plan_.threads; ++thread) {
    loops_.push_back(plan_.route->make_loop(plan_));
  }
  if (parts_.count > 1) {
    part_memory_ = Buffer::touched(parts_.offset(plan_.product.count(), 0) + kCacheLine);
  }
}

void Executor::list_shares() {
  const Task all = {
      .product = 0, .products = plan_.product.count(), .origin = {}, .size = plan_.size};
  auto share = shares_.begin();
  for (const Task& piece : cut(all, plan_.share_count, plan_.share)) {
    share->next = share->begin = tasks_.size();
    for (const Task& part : parts_of(piece, plan_.product)) {
      std::ranges::copy(cut(part, plan_.task_count, plan_.task), std::back_inserter(tasks_));
    }
    share++->end = tasks_.size();
  }
}

int64_t Executor::packed_bytes() const { return plan_.route->packed_bytes(plan_); }

void Executor::pack(const void* constant, void* packed) const {
  plan_.route->pack(plan_, static_cast<const char*>(constant), static_cast<char*>(packed));
}

void Executor::run(const void* a, const void* b, void* c, const void* bias) {
  if (plan_.product.swapped) std::swap(a, b);
  const Matrices matrices = {static_cast<const char*>(a), static_cast<const char*>(b),
                             static_cast<char*>(c), static_cast<const char*>(bias),
                             part_memory_.data<char>()};
  run_on_team(plan_.threads,
              [this, matrices](int thread, int team) { work(thread, team, matrices); });
  if (matrices.parts != nullptr) add_up_parts(matrices);
  if (tasks_.size() > shares_.size() && plan_.threads > 1) {
    for (Share& share : shares_) share.next.store(share.begin, std::memory_order_relaxed);
  }
}

void Executor::work(int thread, int team, const Matrices& matrices) {
  Loop& loop = *loops_[thread];
  loop.begin_call(matrices);
  const auto run_task = [&](size_t i, size_t end) {
    loop.run(tasks_[i], i + 1 < end ? &tasks_[i + 1] : nullptr);
  };
  if (team == 1) {
    for (size_t i = 0; i < tasks_.size(); ++i) run_task(i, tasks_.size());
  } else if (tasks_.size() <= shares_.size()) {
    for (size_t i = thread; i < tasks_.size(); i += team) run_task(i, 0);
  } else {
    for (size_t taken = 0; taken < shares_.size(); ++taken) {
      Share& share = shares_[(thread + taken) % shares_.size()];
      for (size_t i = 0; (i = share.next.fetch_add(1, std::memory_order_relaxed)) < share.end;) {
        run_task(i, share.end);
      }
    }
  }
}

void Executor::add_up_parts(const Matrices& matrices) {
  const Family& family = plan_.family();
  const int64_t vectors =
      divide_up(plan_.size.rows * parts_.stride, family.lanes * family.word_bytes);
  for (int64_t product = 0; product < plan_.product.count(); ++product) {
    char* total = matrices.parts + parts_.offset(product, 0);
    for (int64_t part = 1; part < parts_.count; ++part) {
      family.add(matrices.parts + parts_.offset(product, part), vectors, total);
    }
    loops_.front()->merge({total, parts_.stride}, {product, 0, 0}, plan_.size.rows,
                          plan_.size.columns);
  }
}

}  // namespace kb::gemm
