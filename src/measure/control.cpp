#include "measure/control.h"

#include <algorithm>
#include <bit>

#include "machine/machine.h"
#include "measure/arena.h"
#include "measure/control_loop.h"
#include "measure/factor.h"

namespace kb {
namespace {

class ControlWorkload : public HostGemm {
 public:
  explicit ControlWorkload(const Control& control)
      : control_(control), arena_(control.footprint_bytes), sums_(control.threads) {
    Random random(1);
    std::vector<float> block(kControlBlock);
    for (float& value : block) value = static_cast<float>(random.signed_unit());
    on_each_thread([&](float* values, int64_t count) {
      for (int64_t i = 0; i < count; i += kControlBlock) std::ranges::copy(block, values + i);
      return 0.0F;
    });
    const Operands none{};
    load({&none, 1});
  }

 private:
  template <class Work>
  void on_each_thread(Work work) {
    const int64_t blocks = control_.footprint_bytes / sizeof(float) / kControlBlock;
    const int64_t count = blocks / control_.threads * kControlBlock;
#pragma omp parallel for num_threads(control_.threads) schedule(static)
    for (int thread = 0; thread < control_.threads; ++thread) {
      sums_[thread] = work(reinterpret_cast<float*>(arena_.data()) + thread * count, count);
    }
  }

  void call(const Operands&) override {
    on_each_thread([&](const float* values, int64_t count) {
      return control_loop(values, count, control_.multiplies_per_load);
    });
  }

  Control control_;
  Arena arena_;
  std::vector<float> sums_;
};

}  // namespace

Control::Control(const Problem& problem, int requested_threads, bool cold_cache) {
  const Machine& machine = this_machine();
  // Nothing that small is worth a second thread to any library.
  const bool tiny =
      problem.operations() * size_of(problem.dtype) < 4e6 && problem.bytes() < 256 << 10;
  threads = tiny ? 1 : requested_threads;

  // The multiply-adds that the problem needs for each vector that it loads.
  const double intensity = problem.arithmetic_intensity() * size_of(problem.dtype) / 2;
  constexpr double kComputeBound = 48;
  const int64_t most = 3 * machine.last_level_bytes;
  if (intensity >= kComputeBound || (tiny && !cold_cache)) {
    multiplies_per_load = 16;
    footprint_bytes = threads * std::min(machine.l2_bytes / 2, problem.bytes());
  } else {
    multiplies_per_load =
        static_cast<int>(std::bit_floor(static_cast<unsigned>(intensity * 1.5) | 1U));
    footprint_bytes = cold_cache ? most : std::min(most, problem.bytes());
  }
  footprint_bytes = round_up_to(footprint_bytes, threads * kControlBlock * sizeof(float));
}

std::string Control::name() const {
  return fmt::format("{}KiB_x{}_t{}_{}", footprint_bytes >> 10, multiplies_per_load, threads,
                     CONTROL_HASH);
}

std::unique_ptr<Gemm> Control::prepare() const { return std::make_unique<ControlWorkload>(*this); }

}  // namespace kb
