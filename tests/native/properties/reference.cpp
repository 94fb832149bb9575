#include "reference.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <new>

namespace kb::native {
namespace {

struct SmallFloat {
  int fraction_bits;
  int bias;
};

SmallFloat format_of(Element type) {
  return type == Element::f16 ? SmallFloat{10, 15} : SmallFloat{7, 127};
}

// The exponent of the leading bit's place, which for subnormals is that of the least normal.
int exponent_in(SmallFloat format, double value) {
  return value == 0 ? 1 - format.bias : std::max(std::ilogb(value), 1 - format.bias);
}

double decode(SmallFloat format, uint16_t bits) {
  const int field = (bits & 0x7fff) >> format.fraction_bits;
  const int fraction = bits & ((1 << format.fraction_bits) - 1);
  double value = fraction == 0 ? INFINITY : NAN;
  if (field <= 2 * format.bias) {
    value = std::ldexp(fraction + (field > 0 ? 1 << format.fraction_bits : 0),
                       std::max(field, 1) - format.bias - format.fraction_bits);
  }
  return bits >= 0x8000 ? -value : value;
}

uint16_t encode(SmallFloat format, double value) {
  const int infinity = (2 * format.bias + 1) << format.fraction_bits;
  if (std::isnan(value)) return infinity + 1;
  const int sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isinf(value)) return sign + infinity;
  const int exponent = exponent_in(format, value);
  const double steps =
      std::nearbyint(std::ldexp(std::fabs(value), format.fraction_bits - exponent));
  const int bits = ((exponent + format.bias - 1) << format.fraction_bits) + static_cast<int>(steps);
  return sign + std::min(bits, infinity);
}

template <class T>
T get(const char* matrix, int64_t index) {
  T value;
  std::memcpy(&value, matrix + index * sizeof(T), sizeof(T));
  return value;
}

template <class T>
void put(char* matrix, int64_t index, T value) {
  std::memcpy(matrix + index * sizeof(T), &value, sizeof(T));
}

// Line after line, whichever way the operand is stored.
std::vector<double> lines_of(const char* matrix, int64_t first, int64_t lines, int64_t depth,
                             bool along_k, Element type) {
  std::vector<double> values(lines * depth);
  for (int64_t line = 0; line < lines; ++line) {
    for (int64_t k = 0; k < depth; ++k) {
      const int64_t index = along_k ? line * depth + k : k * lines + line;
      values[line * depth + k] = read_element(matrix, first + index, type);
    }
  }
  return values;
}

}  // namespace

GuardedBuffer::GuardedBuffer(int64_t bytes, bool flush_with_end) {
  const int64_t page = sysconf(_SC_PAGESIZE);
  const int64_t usable = round_up(bytes, page);
  mapped_bytes_ = usable + 2 * page;
  void* mapping = mmap(nullptr, mapped_bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  mapping_ = static_cast<char*>(mapping);
  mprotect(mapping_ + page, usable, PROT_READ | PROT_WRITE);
  data_ = mapping_ + page + (flush_with_end ? usable - bytes : 0);
}

GuardedBuffer::~GuardedBuffer() { munmap(mapping_, mapped_bytes_); }

double read_element(const char* matrix, int64_t index, Element type) {
  if (type == Element::i8) return get<int8_t>(matrix, index);
  if (type == Element::i32) return get<int32_t>(matrix, index);
  if (type == Element::f32) return get<float>(matrix, index);
  if (type == Element::f64) return get<double>(matrix, index);
  return decode(format_of(type), get<uint16_t>(matrix, index));
}

void write_element(char* matrix, int64_t index, Element type, double value) {
  if (type == Element::i8) return put<uint8_t>(matrix, index, static_cast<int64_t>(value));
  if (type == Element::i32) return put<uint32_t>(matrix, index, static_cast<int64_t>(value));
  if (type == Element::f32) return put<float>(matrix, index, value);
  if (type == Element::f64) return put(matrix, index, value);
  put(matrix, index, encode(format_of(type), value));
}

double rounded_to(Element type, double value) {
  char stored[sizeof(double)];
  write_element(stored, 0, type, value);
  return read_element(stored, 0, type);
}

std::vector<Expected> reference_product(const Product& p, const char* a, const char* b) {
  std::vector<Expected> expected;
  for (int64_t product = 0; product < p.batch; ++product) {
    const auto rows = lines_of(a, product * p.m * p.k, p.m, p.k, p.a_along_k, p.operand);
    const auto columns = lines_of(b, product * p.n * p.k, p.n, p.k, p.b_along_k, p.operand);
    for (int64_t i = 0; i < p.m; ++i) {
      for (int64_t j = 0; j < p.n; ++j) {
        Expected sum = {0, 0};
        for (int64_t k = 0; k < p.k; ++k) {
          const double term = rows[i * p.k + k] * columns[j * p.k + k];
          sum = {sum.value + term, sum.magnitude + std::fabs(term)};
        }
        expected.push_back(sum);
      }
    }
  }
  return expected;
}

}  // namespace kb::native
