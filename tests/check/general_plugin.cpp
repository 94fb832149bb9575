// A plug-in of plain loops that has every feature, and the fault that its options name.
#include <kernel_bench/plugin.h>

#include <algorithm>
#include <cfloat>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <thread>
#include <vector>

#include "formats/format.h"

namespace {

using kb::Dtype;
using kb::Format;

struct State {
  kb_problem taken;  // The problem, as the fault has it.
  std::string fault;
  std::vector<char> first_weights;
  std::vector<char> last_c;
};

Format format_of(kb_dtype dtype) { return static_cast<Dtype>(dtype); }

int64_t weights_bytes(const kb_problem& p) {
  const bool in_a = p.weights == KB_WEIGHTS_IN_A;
  const int64_t stride = in_a ? p.stride_a : p.stride_b;
  const int64_t matrix =
      in_a ? (p.trans_a != 0 ? p.k : p.m) * p.lda : (p.trans_b != 0 ? p.n : p.k) * p.ldb;
  const int64_t matrices = stride == 0 ? 1 : std::max(p.batch, p.groups);
  return format_of(p.dtype).bytes_of(matrices * matrix);
}

void misread(const std::string& fault, kb_problem& p) {
  if (fault == "lda" || fault == "all_ld") p.lda = p.trans_a != 0 ? p.m : p.k;
  if (fault == "ldb" || fault == "all_ld") p.ldb = p.trans_b != 0 ? p.k : p.n;
  if (fault == "ldc" || fault == "all_ld") p.ldc = p.n;
  if (fault == "last_32") p.k -= 32;
  if (fault == "alpha") p.alpha = 1;
  if (fault == "beta") p.beta = 0;
  if (fault == "beta_1") p.beta = 1;
  if (fault == "alpha_times_c") p.beta *= p.alpha;
  if (fault == "first_b") p.stride_b = 0;
  if (fault == "no_broadcast") p.stride_b = p.k * p.n;
  if (fault == "signed") p.dtype = KB_I8;
  if (const auto other = kb::find_dtype(fault)) {
    if (p.result == p.dtype) p.result = static_cast<kb_dtype>(*other);
    p.dtype = p.dtype_b = static_cast<kb_dtype>(*other);
  }
}

double apply(const kb_step& step, double x, double bias) {
  switch (step.function) {
    case KB_BIAS:
      return x + bias;
    case KB_RELU:
      return std::max(x, 0.0);
    case KB_GELU:
      return x / 2 * std::erfc(-x / std::sqrt(2.0));
    case KB_RELU3:
      return x < 0 ? 0 : x < 1 ? x * x * x / 3 : x - 2.0 / 3;
    case KB_POW:
      return std::pow(std::abs(x), step.parameter);
    default:
      return std::clamp(std::nearbyint(static_cast<float>(x) * static_cast<float>(step.parameter)),
                        -128.0F, 127.0F);
  }
}

// Element [i,j] of one product. The indices are of each matrix's first element.
void compute(const State& state, const kb_operands& x, int64_t a, int64_t b, int64_t c, int64_t i,
             int64_t j) {
  const kb_problem& p = state.taken;
  const Format result = format_of(p.result);
  const Format accumulator = accumulator_of(format_of(p.dtype).type);
  const auto a_at = [&](int64_t l) {
    return format_of(p.dtype).decode(x.a, a + (p.trans_a != 0 ? l * p.lda + i : i * p.lda + l));
  };
  double sum = 0;
  for (int64_t l = 0; l < p.k; ++l) {
    const int64_t index = b + (p.trans_b != 0 ? j * p.ldb + l : l * p.ldb + j);
    sum = accumulator.nearest(sum + a_at(l) * format_of(p.dtype_b).decode(x.b, index));
  }
  if (state.fault == "padding_of_a") sum += (is_integer(result.type) ? 1 : 0) * a_at(p.k);
  if (state.fault == "zero_times_empty") sum += 0 * format_of(p.dtype_b).decode(x.b, p.stride_b);

  const int64_t index = c + i * p.ldc + j;
  const double old = p.beta == 0 ? 0 : result.decode(x.c, index);
  // An epilogue may give a subnormal in any call.
  const bool has_faded = old != 0 && std::abs(old) < FLT_MIN && p.epilogue_steps == 0;
  if (state.fault == "none" && (!std::isfinite(old) || has_faded)) {
    std::fprintf(stderr, "C has drifted to %g with a beta of %g\n", old, p.beta);
    std::abort();
  }
  sum = accumulator.nearest(accumulator.nearest(p.alpha) * sum + accumulator.nearest(p.beta) * old);
  for (int step = 0; step < p.epilogue_steps; ++step) {
    const double bias = p.epilogue[step].function == KB_BIAS ? accumulator.decode(x.bias, j) : 0;
    sum = accumulator.nearest(apply(p.epilogue[step], sum, bias));
  }
  result.encode(sum, x.c, index);
  if (state.fault == "truncate" && std::abs(result.decode(x.c, index)) > std::abs(sum)) {
    --static_cast<uint8_t*>(x.c)[index];
  }
  if (state.fault == "padding_of_c") result.encode(0, x.c, c + i * p.ldc + p.n);
}

// Whether C is what the last call left.
bool is_being_timed(const State& state, const kb_operands& x) {
  return !state.last_c.empty() && std::memcmp(x.c, state.last_c.data(), state.last_c.size()) == 0;
}

void run(const kb_problem* /*problem*/, const kb_operands* operands, void* context) {
  State& state = *static_cast<State*>(context);
  const kb_problem& p = state.taken;
  kb_operands x = *operands;
  if (state.fault == "first_weights") {
    (p.weights == KB_WEIGHTS_IN_A ? x.a : x.b) = state.first_weights.data();
  }
  if (state.fault == "idle_when_timed" && is_being_timed(state, x)) return;
  int64_t first_row = 0;
  int64_t used_groups = 0;
  for (int64_t matrix = 0; matrix < std::max(p.batch, p.groups); ++matrix) {
    const int64_t rows = p.groups > 0 ? p.group_rows[matrix] : p.m;
    const int64_t b = state.fault == "skip_empty"    ? used_groups
                      : state.fault == "swap_groups" ? p.groups - 1 - matrix
                                                     : matrix;
    for (int64_t i = first_row; i < first_row + rows; ++i) {
      for (int64_t j = 0; j < p.n; ++j) {
        compute(state, x, matrix * p.stride_a, b * p.stride_b, matrix * p.stride_c, i, j);
      }
    }
    if (p.groups > 0) first_row += rows;
    if (rows > 0) ++used_groups;
  }
  if (state.fault == "idle_when_timed") {
    const auto* const c = static_cast<const char*>(x.c);
    state.last_c.assign(c, c + format_of(p.result).bytes_of(p.m * p.ldc));
  }
  if (state.fault == "write_b") *static_cast<char*>(const_cast<void*>(x.b)) ^= 1;
  if (state.fault == "write_padding_of_a") {
    format_of(p.dtype).encode(0, const_cast<void*>(x.a), p.lda + p.k);
  }
  if (const char* const microseconds = std::getenv("CALL_MICROSECONDS")) {
    std::this_thread::sleep_for(std::chrono::microseconds(std::atoi(microseconds)));
  }
}

void pack(const kb_problem* problem, const void* weights, void* packed, void* context) {
  State& state = *static_cast<State*>(context);
  const auto* const bytes = static_cast<const char*>(weights);
  const int64_t count = weights_bytes(*problem);
  std::copy_n(bytes, count, static_cast<char*>(packed));
  if (state.first_weights.empty()) state.first_weights.assign(bytes, bytes + count);
  if (state.fault == "slow_pack") std::this_thread::sleep_for(std::chrono::milliseconds(2));
  if (state.fault == "pack_past_end") {
    [[maybe_unused]] const volatile char beyond = bytes[count + 64];
  }
}

const char* prepare(const kb_problem* problem, kb_prepared* prepared) {
  auto* const state = new State{*problem, problem->options};
  misread(state->fault, state->taken);
  prepared->state = state;
  if (problem->weights != KB_WEIGHTS_NONE && state->fault != "no_packing") {
    prepared->packed_bytes = weights_bytes(*problem);
  }
  return nullptr;
}

}  // namespace

const kb_plugin* kb_get_plugin() {
  static const kb_plugin plugin = {
      .version = KB_PLUGIN_VERSION,
      .name = "general",
      .supports = [](const kb_problem*) -> const char* { return nullptr; },
      .prepare = prepare,
      .run = run,
      .release = [](void* state) { delete static_cast<State*>(state); },
      .features = KB_FEATURE_PACKED_WEIGHTS | KB_FEATURE_LEADING_DIMENSIONS |
                  KB_FEATURE_ALPHA_AND_BETA | KB_FEATURE_BROADCAST | KB_FEATURE_GROUPS |
                  KB_FEATURE_U8 | KB_FEATURE_FP8,
      .pack = pack};
  return &plugin;
}
