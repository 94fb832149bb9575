#include "backends/native/calibration.h"

#include <algorithm>
#include <cstring>
#include <functional>

#include "backends/native/rates_file.h"
#include "gemm/engine/plan.h"
#include "runtime/buffer.h"
#include "support/process.h"

namespace kb::native {
namespace {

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
#pragma omp parallel num_threads(threads)
                           asm volatile("");
                         }
                       }});
  }

  void add_family(const Kernels& kernels) {
    const Family& family = *kernels.family;
    FamilyRates& rates = model_.families[kernels.name()] = model_.rates_of("default");
    add_route(kernels, Route::hybrid, rates.wide, 24, 4);
    add_route(kernels, Route::skinny, rates.skinny, 24, 1);
    add_route(kernels, Route::dot, rates.dot, 48, 1);
    add_route(kernels, Route::axpy, rates.axpy, 24, 4);

    const int64_t lines = 64;
    const int64_t words = 256;
    const int64_t depth = words * family.word_depth;
    const int64_t vectors = lines * words / family.lanes;
    const Block along = {in_.data<char>(), depth * family.element_bytes + kCacheLine, lines, depth,
                         true};
    const Block across = {in_.data<char>(), lines * family.element_bytes, lines, depth, false};
    const Rows rows = {out_.data<char>(), words * family.word_bytes + kCacheLine};
    const Merge merge = {.sums = {in_.data<char>(), rows.stride},
                         .c = rows,
                         .rows = lines,
                         .columns = words,
                         .result = family.operand,
                         .epilogue = &no_epilogue_};
    const auto add = [&](double& rate, std::function<void()> work) {
      probes_.push_back({&rate, 1.0 * vectors, std::move(work)});
    };
    add(rates.copy, [=, &family] { family.stage(along, rows, true); });
    add(rates.turn, [=, &family] { family.wide.pack(along, rows.data); });
    add(rates.interlace, [=, &family] { family.wide.pack(across, rows.data); });
    add(rates.merge, [=, &family] { family.merge(merge); });
  }

  // Disturbances only ever slow a probe down, so the best of many turns is kept.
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
  // Times the route's largest tile by itself, on words that are in the second-level cache.
  void add_route(const Kernels& kernels, Route route, double& rate, int64_t rows, int64_t panels) {
    const Plan plan = {.kernels = kernels, .route = route};
    if (!plan.exists()) return;
    const Family& family = *kernels.family;
    const int64_t height = next_strips(rows, plan.heights()).height;
    const int64_t strips = rows / height;
    const int64_t vector_bytes = family.lanes * family.word_bytes;
    const Rows sums = {out_.data<char>(), (panels * kMaxTileVectors + 1) * vector_bytes};
    const char* a = in_.data<char>();
    const char* b = in_.data<char>() + kProbeBytes;
    if (route == Route::axpy) {
      constexpr int64_t kSteps = 32;
      const int64_t b_stride = panels * plan.panel_columns() * family.element_bytes + kCacheLine;
      const AxpyStrip strip = {
          a, 9 * kCacheLine, family.word_bytes, b, b_stride, kSteps, 1, panels, sums, 0, b, 0};
      probes_.push_back({&rate, 1.0 * rows * kSteps * panels * family.axpy_vectors, [=, &family] {
                           for (int64_t i = 0; i < strips; ++i) family.axpy[height - 1](strip);
                         }});
      return;
    }
    const int64_t steps = route == Route::dot ? 64 : 256;
    const int64_t stride = 65 * kCacheLine;
    Strips work = {.count = strips,
                   .panels = panels,
                   .steps = steps,
                   .a = {a, stride, height * stride},
                   .b = b,
                   .next_panel = steps * family.tile_vectors * vector_bytes,
                   .a_step = family.word_bytes,
                   .b_step = family.tile_vectors * vector_bytes,
                   .out = {sums.data, sums.stride, 0},
                   .result = family.word_bytes == 8 ? Element::f64 : Element::f32,
                   .last_lanes = family.lanes,
                   .prefetches = true,
                   .ahead = {a, stride, 0}};
    const auto multiply = plan.tiles().multiply[height - 1][family.tile_vectors - 1];
    probes_.push_back({&rate, 1.0 * rows * steps * panels * family.tile_vectors,
                       [=]() mutable { multiply(work); }});
  }

  CostModel& model_;
  Buffer in_;
  Buffer out_;
  FusedSteps no_epilogue_ = {};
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
