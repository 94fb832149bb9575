// A plug-in with the fault that its options name: "NAME" or "NAME NUMBER".
#include <kernel_bench/plugin.h>

#include <algorithm>
#include <cfenv>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <random>
#include <sstream>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "gemm/epilogue/half.h"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace {

using Bytes = std::vector<char>;

std::string fault;
int64_t amount = 0;

int64_t size_of(kb_dtype dtype) { return dtype == KB_I8 ? 1 : dtype <= KB_BF16 ? 2 : 4; }

float load(kb_dtype dtype, const void* values, int64_t index) {
  if (dtype == KB_I8) return static_cast<const int8_t*>(values)[index];
  if (dtype == KB_F32) return static_cast<const float*>(values)[index];
  const uint16_t bits = static_cast<const uint16_t*>(values)[index];
  return dtype == KB_F16 ? kb::f32_from_f16(bits) : kb::f32_from_bf16(bits);
}

void store(kb_dtype dtype, void* values, int64_t index, float value, bool truncate) {
  if (dtype == KB_I8) {
    static_cast<int8_t*>(values)[index] = static_cast<int8_t>(static_cast<int>(value));
  } else if (dtype == KB_F32) {
    static_cast<float*>(values)[index] = value;
  } else {
    uint16_t& bits = static_cast<uint16_t*>(values)[index];
    bits = dtype == KB_F16 ? kb::f16_from_f32(value) : kb::bf16_from_f32(value);
    if (truncate && std::abs(load(dtype, values, index)) > std::abs(value)) --bits;
  }
}

void multiply(const kb_problem& p, const void* a, const void* b, void* c) {
  const bool adds = fault == "add" || fault == "add_zero_times_c";
  const float beta = fault == "add" ? 1 : 0;
  const int64_t first_truncated = fault == "truncate" ? amount : p.n;
  for (int64_t i = 0; i < p.m; ++i) {
    for (int64_t j = 0; j < p.n; ++j) {
      float sum = 0;
      for (int64_t l = 0; l < p.k; ++l) {
        sum += load(p.dtype, a, p.trans_a != 0 ? l * p.m + i : i * p.k + l) *
               load(p.dtype, b, p.trans_b != 0 ? j * p.k + l : l * p.n + j);
      }
      if (p.epilogue_steps > 0) sum = std::pow(std::abs(sum), p.epilogue[0].parameter);
      if (adds) sum += beta * load(p.result, c, i * p.n + j);
      store(p.result, c, i * p.n + j, sum, j >= first_truncated);
    }
  }
}

void sleep_for(int64_t microseconds) {
  std::this_thread::sleep_for(std::chrono::microseconds(microseconds));
}

Bytes bytes_of(const void* start, int64_t count) {
  return {static_cast<const char*>(start), static_cast<const char*>(start) + count};
}

// What decides whether a kept result or copy is used again.
Bytes key_of(const void* const& operand, int64_t bytes) {
  if (fault.ends_with("by_address")) return bytes_of(&operand, sizeof operand);
  if (fault.ends_with("by_content")) return bytes_of(operand, bytes);
  if (!fault.ends_with("by_samples")) return {0};
  Bytes samples;
  for (const int64_t at : {int64_t{0}, bytes / 8 * 4, bytes - 4}) {
    std::copy_n(static_cast<const char*>(operand) + at, 4, std::back_inserter(samples));
  }
  return samples;
}

void keep(const kb_problem& p, const kb_operands& x) {
  static std::pair<Bytes, Bytes> kept_key;
  static Bytes kept;
  const bool keeps_b = fault.starts_with("keep_b");
  const int64_t b_bytes = p.k * p.n * size_of(p.dtype);
  const std::pair key(keeps_b ? Bytes() : key_of(x.a, p.m * p.k * size_of(p.dtype)),
                      key_of(x.b, b_bytes));
  const bool is_new = key != std::exchange(kept_key, key);
  if (is_new || keeps_b) sleep_for(amount);
  if (keeps_b) {
    if (is_new) kept = bytes_of(x.b, b_bytes);
    return multiply(p, x.a, kept.data(), x.c);
  }
  if (is_new) {
    multiply(p, x.a, x.b, x.c);
    kept = bytes_of(x.c, p.m * p.n * size_of(p.result));
  }
  std::memcpy(x.c, kept.data(), kept.size());
}

void read_outside(const kb_problem& p, const kb_operands& x) {
  const bool of_a = fault.find("_a") != std::string::npos;
  const void* const operand = of_a ? x.a : x.b;
  const int64_t elements = (of_a ? p.m : p.n) * p.k;
  float sum = 0;
  for (int64_t i = 0; i < amount; ++i) {
    sum += load(p.dtype, operand, fault.starts_with("read_before") ? -1 - i : elements + i);
  }
  [[maybe_unused]] const volatile float seen = sum;
  const float weight = p.dtype == KB_I8 ? 1 : 0;
  if (fault.ends_with("into_c")) {
    store(p.result, x.c, 0, load(p.result, x.c, 0) + weight * sum, false);
  }
}

void run(const kb_problem* problem, const kb_operands* operands, void* /*state*/) {
  static std::mt19937 random(std::random_device{}());
  static int64_t calls = 0;
  const kb_problem& p = *problem;
  const kb_operands& x = *operands;
  ++calls;
  if (fault.starts_with("keep")) return keep(p, x);
  if (fault == "write_late") {
    return std::thread([p, x] {
             sleep_for(amount);
             multiply(p, x.a, x.b, x.c);
           })
        .detach();
  }
  if (fault == "skip_every" && calls % amount == 0) return;
  if (fault == "stall" && (calls == 1 || random() % 8 == 0)) sleep_for(amount);

  multiply(p, x.a, x.b, x.c);

  auto* const c = static_cast<float*>(x.c);
  if (fault.starts_with("read")) read_outside(p, x);
  if (fault == "crash_if_a_ends_a_page" &&
      (reinterpret_cast<uintptr_t>(x.a) + p.m * p.k * sizeof(float)) % 4096 == 0) {
    *reinterpret_cast<volatile int*>(amount) = 0;
  }
  if (fault == "err_one_in" && random() % amount == 0) c[0] += 1;
  if (fault == "vary") c[0] = std::nextafter(c[0], calls % 2 == 0 ? 1e9F : -1e9F);
  if (fault == "swap_rows") std::swap_ranges(c, c + p.n, c + amount * p.n);
  if (fault == "swap_columns") {
    for (int64_t i = 0; i < p.m; ++i) std::swap(c[i * p.n], c[i * p.n + amount]);
  }
  if (fault == "saturate") {
    std::replace(static_cast<uint16_t*>(x.c), static_cast<uint16_t*>(x.c) + p.m * p.n, 0x7C00,
                 0x7BFF);
  }
  if (fault == "round_upward") std::fesetround(FE_UPWARD);
#ifdef __x86_64__
  if (fault == "flush_to_zero") _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
#endif
  if (const char* const microseconds = std::getenv("CALL_MICROSECONDS")) {
    sleep_for(std::atoi(microseconds));
  }
}

const char* supports(const kb_problem* problem) {
  std::istringstream(problem->options) >> fault >> amount;
  return nullptr;
}

}  // namespace

const kb_plugin* kb_get_plugin() {
  static const kb_plugin plugin = {KB_PLUGIN_VERSION, "faulty", supports, nullptr, run, nullptr};
  return &plugin;
}
