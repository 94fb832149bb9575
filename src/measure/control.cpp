#include "measure/control.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "check/random.h"
#include "machine/machine.h"
#include "measure/control_loop.h"
#include "runtime/buffer.h"
#include "support/rounding.h"

namespace kb {
namespace {

class ControlWorkload : public HostGemm {
 public:
  explicit ControlWorkload(const Control& control)
      : control_(control),
        memory_(round_up(control.footprint_bytes, Buffer::kHugePage)),
        factors_(kControlBlock) {
    Random random(1);
    for (float& value : factors_) value = static_cast<float>(random.signed_unit());
    on_each_thread([&](float* values, int64_t count) {
      for (int64_t i = 0; i < count; i += kControlBlock) std::ranges::copy(factors_, values + i);
    });
    const Operands none{};
    load({&none, 1});
  }

 private:
  template <class Work>
  void on_each_thread(Work work) {
    const int64_t count = control_.footprint_bytes / sizeof(float) / control_.threads;
    // Not run_on_team(), which skips OpenMP for one thread: that would change the time of a short
    // control, and stored rows are compared by their ratio to it.
#pragma omp parallel for num_threads(control_.threads) schedule(static)
    for (int thread = 0; thread < control_.threads; ++thread) {
      work(memory_.data<float>() + thread * count, count);
    }
  }

  void call(const Operands&) override {
    on_each_thread([&](const float* values, int64_t count) {
      for (int pass = 0; pass < control_.passes; ++pass) {
        [[maybe_unused]] const volatile float kept =
            control_loop(values, count, factors_.data(), control_.multiplies);
      }
    });
  }

  Control control_;
  Buffer memory_;
  std::vector<float> factors_;
};

}  // namespace

Control::Control(const Problem& problem, int requested_threads, Cache cache) {
  const Machine& machine = this_machine();
  // In bytes, so that it counts vector instructions whatever the dtype.
  const double multiplied = problem.operations() / 2 * size_of(problem.dtype());
  constexpr double kComputeBound = 40;
  // Cold weights set the pace only if each is used a few times. Otherwise the rest does, as if hot.
  const int64_t weights = problem.bytes_read(problem.weights_in);
  const bool waits_for_weights = cache == Cache::weights && multiplied / weights < kComputeBound;
  const bool cold_cache = cache == Cache::cold || waits_for_weights;
  const double multiplies_per_load = multiplied / (waits_for_weights ? weights : problem.bytes());
  // Too little to be worth a second thread.
  const bool tiny = multiplied < 2e6 && problem.bytes() < 256 << 10;
  threads = tiny ? 1 : requested_threads;

  const bool streams = multiplies_per_load < kComputeBound && (cold_cache || !tiny);
  if (streams) {
    const int64_t most = 3 * machine.last_level_bytes;
    footprint_bytes = cold_cache ? most : std::min(most, problem.bytes());
    const auto nearest = static_cast<unsigned>(std::lround(multiplies_per_load));
    multiplies = static_cast<int>(nearest < kControlRows ? std::bit_floor(std::max(1U, nearest))
                                                         : nearest / kControlRows * kControlRows);
  } else {
    footprint_bytes = std::min(threads * machine.l2_bytes / 2, problem.bytes());
    multiplies = kControlRows;
  }
  footprint_bytes = round_up(footprint_bytes, threads * kControlBlock * sizeof(float));
  // Neighbours slow no two programs quite alike.
  const bool row_stays = cache == Cache::hot && problem.bytes() <= threads * machine.l2_bytes / 2;
  unseen_drift = row_stays && stays_in_l2() ? 0.002 : stays_in_l2() ? 0.007 : 0.0125;
  // As much work between barriers as the problem has, up to where they no longer matter.
  constexpr double kMostPasses = 64;
  passes = streams ? 1
                   : static_cast<int>(
                         std::clamp(multiplied / multiplies / footprint_bytes, 1.0, kMostPasses));
}

std::string Control::name() const {
  return fmt::format("{}KiB_x{}_p{}_t{}_{}", footprint_bytes >> 10, multiplies, passes, threads,
                     CONTROL_HASH);
}

bool Control::stays_in_l2() const { return footprint_bytes <= threads * this_machine().l2_bytes; }

std::unique_ptr<Gemm> Control::prepare() const { return std::make_unique<ControlWorkload>(*this); }

}  // namespace kb
