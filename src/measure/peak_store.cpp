#include "measure/peak_store.h"

#include <algorithm>

#include "machine/cpus.h"
#include "machine/machine.h"
#include "measure/placement.h"
#include "measure/threads.h"
#include "measure/worker.h"
#include "support/hash.h"

namespace kb {
namespace {

struct MeasuredPeaks {
  Peaks peaks;
  bool is_sound;  // Peaks from a busy moment would flatter every later run.
};

MeasuredPeaks measure_in_worker(const BackendSpec& backend, const BackendSetup& setup,
                                QuietStandard& standard) {
  constexpr int kAttempts = 3;
  constexpr double kBusyShare = 0.1;
  constexpr double kDrawingSeconds = 0.7;
  Worker measurer(backend, setup);
  const auto latency = [&](double seconds) {
    const int threads = setup.target == "host_cpu" ? setup.threads : 1;
    return draw_cores_together(threads, standard.core_latency(), seconds);
  };
  for (int attempt = 1;; ++attempt) {
    const double before = latency(kDrawingSeconds);
    standard.learn_placement(before);
    const Reply reply =
        measurer.require({Request::Kind::measure_peaks}, "measuring the peaks", 600);
    const bool moved = placements_differ(before, latency(0));
    if (moved && attempt < kAttempts) continue;
    Peaks peaks = peaks_from_json_text(reply.peaks);
    peaks.core_latency_seconds = before;
    return {peaks, !moved && reply.sample.lost_share < kBusyShare};
  }
}

Peaks stored_or_measured(const BackendSetup& setup, QuietStandard& standard, bool measure_again) {
  BackendSpec backend = parse_backends({}, setup.target).front();
  const BackendFacts facts = load_backend(backend, setup, {});
  // New kernels may use new instructions, with other peaks.
  const std::string code =
      facts.details.contains("engine") ? facts.details.at("engine") : facts.code_hash;
  std::string identity = fmt::format("{} {} {}", code, setup.device, setup.threads);
  if (facts.details.contains("device")) identity += facts.details.at("device");
  const Path file = cache_directory() / "peaks" /
                    fmt::format("{}_{}_{}_threads_{}.json", this_machine().fingerprint,
                                setup.target, setup.threads, hash_text(identity).substr(0, 8));
  try {
    Peaks kept = peaks_from_json_text(read_file(file));
    const bool moved = placements_differ(kept.core_latency_seconds, standard.core_latency());
    if (!measure_again && !moved) return kept;
  } catch (const Error&) {
    // Not measured yet, or damaged.
  }
  const auto [peaks, is_sound] = measure_in_worker(backend, setup, standard);
  try {
    if (is_sound) replace_file(file, to_json_text(peaks));
  } catch (const Error&) {
    if (measure_again) throw;  // Otherwise a read-only home costs only the time to measure again.
  }
  return peaks;
}

// A type without a peak of its own takes that of the arithmetic that computes it: a CPU widens fp8
// to 16 bits, and a GPU multiplies all 8-bit types at one rate.
void add_derived_peaks(Peaks& peaks, bool is_cpu) {
  std::map<Dtype, double>& rates = peaks.operations_per_second;
  const auto rate_of = [&](Dtype dtype) { return rates.contains(dtype) ? rates.at(dtype) : 0; };
  for (const Dtype dtype : kOperandDtypes) {
    if (size_of(dtype) != 1) continue;
    const double rate = is_cpu && is_fp8(dtype)
                            ? std::max(rate_of(Dtype::bf16), rate_of(Dtype::f16))
                            : rate_of(Dtype::i8);
    if (rate > 0) rates.try_emplace(dtype, rate);
  }
}

}  // namespace

Peaks machine_peaks(BackendSetup setup, QuietStandard& standard, bool measure_again) {
  if (setup.target != "host_cpu" && setup.target != "cuda") return {};
  // Threads that share CPUs would measure less than the CPUs can do.
  setup.threads = static_cast<int>(cpus_for(setup.threads).size());
  Peaks peaks = stored_or_measured(setup, standard, measure_again);
  add_derived_peaks(peaks, setup.target == "host_cpu");
  return peaks;
}

}  // namespace kb
