#include "reference.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <new>

namespace kb::gemm {
namespace {

// Line after line, whichever way the operand is stored.
std::vector<double> lines_of(const Factor& factor, const char* data, const Group& lines) {
  std::vector<double> values;
  for (int64_t line = lines.first; line < lines.first + lines.lines; ++line) {
    for (int64_t k = 0; k < factor.columns; ++k) {
      values.push_back(factor.format.decode(data, factor.index(lines.matrix, line, k)));
    }
  }
  return values;
}

}  // namespace

GuardedMemory::GuardedMemory(int64_t bytes, bool flush_with_end) {
  const int64_t page = sysconf(_SC_PAGESIZE);
  const int64_t usable = round_up(bytes, page);
  mapped_bytes_ = usable + 2 * page;
  void* mapping = mmap(nullptr, mapped_bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  mapping_ = static_cast<char*>(mapping);
  mprotect(mapping_ + page, usable, PROT_READ | PROT_WRITE);
  data_ = mapping_ + page + (flush_with_end ? usable - bytes : 0);
}

GuardedMemory::~GuardedMemory() { munmap(mapping_, mapped_bytes_); }

std::vector<Expected> reference_product(const Product& p, const char* a, const char* b) {
  const int64_t depth = p.a.columns;
  std::vector<Expected> expected;
  for (int64_t product = 0; product < p.count(); ++product) {
    const Group group = p.groups.empty() ? Group{product, 0, p.a.rows} : p.groups[product];
    const auto rows = lines_of(p.a, a, group);
    const auto columns = lines_of(p.b, b, {group.matrix, 0, p.b.rows});
    for (int64_t i = 0; i < group.lines; ++i) {
      for (int64_t j = 0; j < p.b.rows; ++j) {
        Expected sum = {p.c.index(group.matrix, group.first + i, j), j};
        for (int64_t k = 0; k < depth; ++k) {
          const double term = rows[i * depth + k] * columns[j * depth + k];
          sum.value += term;
          sum.magnitude += std::fabs(term);
        }
        expected.push_back(sum);
      }
    }
  }
  return expected;
}

}  // namespace kb::gemm
