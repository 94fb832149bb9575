#include "backends/native/calibration.h"

#include <algorithm>
#include <cstring>
#include <functional>

#include "backends/native/rates_file.h"
#include "gemm/families.h"
#include "runtime/buffer.h"
#include "runtime/team.h"
#include "support/process.h"

namespace kb::native {
namespace {

using namespace gemm;

constexpr double kCalibrationSeconds = 2;
constexpr int64_t kProbeBytes = 1 << 20;

// Some work, and the rate that follows from how long it takes.
struct Probe {
  double* rate;
  double amount;
  std::function<void()> work;
  double best_seconds = 1e9;
};

// Each addition waits for the last, and takes one cycle.
void spend_cycles(int64_t cycles) {
  int64_t total = 0;
  int64_t step = 1;
  asm volatile("" : "+r"(step));
  for (int64_t i = 0; i < cycles; i += 8) {
#pragma GCC unroll 8
    for (int j = 0; j < 8; ++j) {
      total += step;
      asm volatile("" : "+r"(total));
    }
  }
}

class Prober {
 public:
  explicit Prober(CostModel& model) : model_(model), in_(2 * kProbeBytes), out_(kProbeBytes) {
    std::memset(in_.data<char>(), 0x3c, 2 * kProbeBytes);  // An ordinary number in every type.
  }

  void add_machine(int threads) {
    constexpr int64_t kCycles = 200'000;
    probes_.push_back({&model_.machine.gigahertz, kCycles, [] { spend_cycles(kCycles); }});
    if (threads == 1) return;
    constexpr int kForks = 50;
    probes_.push_back({&forks_per_cycle_, kForks, [threads] {
                         for (int i = 0; i < kForks; ++i) {
                           run_on_team(threads, [](int, int) { asm volatile(""); });
                         }
                       }});
  }

  void add_family(const Kernels& kernels) {
    const Family& family = *kernels.family;
    FamilyRates& rates = model_.families[kernels.name()] = model_.rates_of("default");
    const Dtype type = *std::ranges::find_if(kOperandDtypes, [&](Dtype dtype) {
      return family.wide.accepts(dtype, dtype) || family.wide.accepts(Dtype::i8, dtype);
    });
    add_tiles(family, family.wide, type, rates.wide, {24, 4, 256});
    add_tiles(family, family.skinny, type, rates.skinny, {24, 1, 256});
    add_tiles(family, family.dot, type, rates.dot, {48, 1, 64});
    add_tiles(family, family.prepacked, type, rates.prepacked, {24, 4, 256});
    add_axpy(family, type, rates.axpy, {24, 4, 32});

    const int64_t lines = 64;
    const int64_t words = 256;
    const int64_t depth = words * family.word_depth;
    const int64_t vectors = lines * words / family.lanes;
    const Block along = {a(), depth * family.element_bytes + kCacheLine, lines, depth, true, type};
    const Block across = {a(), lines * family.element_bytes, lines, depth, false, type};
    const Rows rows = {out_.data<char>(), words * family.word_bytes + kCacheLine};
    const Merge merge = {.accumulators = {a(), rows.stride},
                         .c = rows,
                         .rows = lines,
                         .columns = words,
                         .result = type == Dtype::u8 ? Dtype::i8 : type,
                         .update = &plain_update_};
    const auto add = [&](double& rate, std::function<void()> work) {
      probes_.push_back({&rate, 1.0 * vectors, std::move(work)});
    };
    add(rates.copy, [=, &family] { family.pack_a(along, kTopBits, rows); });
    add(rates.transpose, [=, &family] { family.wide.pack_b(along, kTopBits, rows.data); });
    add(rates.interleave, [=, &family] { family.wide.pack_b(across, kTopBits, rows.data); });
    add(rates.merge, [=, &family] { family.merge(merge); });
  }

  // Disturbances only ever slow a probe down, so the best of many tries is kept.
  void measure() {
    const double start = monotonic_seconds();
    for (int round = 0; round < 3 || monotonic_seconds() - start < kCalibrationSeconds; ++round) {
      for (Probe& probe : probes_) {
        probe.work();
        const double before = monotonic_seconds();
        probe.work();
        probe.best_seconds = std::min(probe.best_seconds, monotonic_seconds() - before);
      }
    }
    const double hertz = probes_.front().amount / probes_.front().best_seconds;
    for (const Probe& probe : probes_) *probe.rate = probe.amount / (probe.best_seconds * hertz);
    model_.machine.gigahertz = hertz / 1e9;
    if (forks_per_cycle_ > 0) model_.machine.fork_cycles = 1 / forks_per_cycle_;
  }

 private:
  // Each kernel's largest tile is timed by itself, on words that are in the second-level cache.
  struct Amount {
    int64_t rows;
    int64_t panels;
    int64_t steps;
  };

  char* a() const { return in_.data<char>(); }
  char* b() const { return a() + kProbeBytes; }
  Rows accumulators(const Family& family, int64_t panels) const {
    return {out_.data<char>(),
            (panels * MicroKernel::kMaxVectors + 1) * family.lanes * family.word_bytes};
  }

  void add_kernel(const MicroKernel& kernel, double& rate, const Amount& amount,
                  std::function<void()> work) {
    probes_.push_back({&rate, 1.0 * amount.rows * amount.panels * amount.steps * kernel.vectors,
                       std::move(work)});
  }

  void add_tiles(const Family& family, const TileKernel& kernel, Dtype type, double& rate,
                 const Amount& amount) {
    if (kernel.mr == 0) return;
    const int64_t stride = 65 * kCacheLine;
    const int64_t b_step = kernel.vectors * family.lanes * family.word_bytes;
    const Rows out = accumulators(family, amount.panels);
    TileCall call = {.strips = amount.rows / kernel.mr,
                     .panels = amount.panels,
                     .steps = amount.steps,
                     .a = {a(), stride, kernel.mr * stride},
                     .b = b(),
                     .next_panel = amount.steps * b_step,
                     .a_step = family.word_bytes,
                     .b_step = b_step,
                     .stored = type,
                     .output = {.rows = {out.data, out.stride},
                                .type = accumulator_of(type),
                                .last_lanes = family.lanes},
                     .prefetch = {.by_line = {true, {a(), stride}}}};
    add_kernel(kernel, rate, amount, [=, &kernel]() mutable {
      kernel.multiply[kernel.mr - 1][kernel.vectors - 1](call);
    });
  }

  void add_axpy(const Family& family, Dtype type, double& rate, const Amount& amount) {
    const AxpyKernel& kernel = family.axpy;
    const AxpyCall call = {
        .a = a(),
        .a_stride = 9 * kCacheLine,
        .a_step = family.word_bytes,
        .b = b(),
        .b_stride = amount.panels * kernel.nr * family.element_bytes + kCacheLine,
        .stored = type,
        .steps = amount.steps,
        .spacing = 1,
        .panels = amount.panels,
        .accumulators = accumulators(family, amount.panels),
        .ahead = b()};
    add_kernel(kernel, rate, amount, [=, &kernel] {
      for (int64_t row = 0; row < amount.rows; row += kernel.mr) {
        kernel.multiply[kernel.mr - 1](call);
      }
    });
  }

  CostModel& model_;
  Buffer in_;
  Buffer out_;
  Update plain_update_;
  double forks_per_cycle_ = 0;
  std::vector<Probe> probes_;
};

}  // namespace

CostModel calibrate(const Peaks& one_thread, const Peaks& all_threads, int threads) {
  CostModel model = default_cost_model(threads);
  model.families = {{"default", model.rates_of("default")}};
  Prober prober(model);
  prober.add_machine(threads);
  for (const Kernels& kernels : runnable_kernels()) prober.add_family(kernels);
  prober.measure();
  model.families.erase("default");

  MachineRates& machine = model.machine;
  const double hertz = machine.gigahertz * 1e9;
  machine.l2 = one_thread.bandwidth_at(model.l2_bytes / 2) / hertz;
  machine.last_level = one_thread.bandwidth_at(2 * model.l2_bytes) / hertz;
  machine.memory = one_thread.bandwidths.back().bytes_per_second / hertz;
  machine.memory_total = all_threads.bandwidths.back().bytes_per_second / hertz;
  return model;
}

}  // namespace kb::native
