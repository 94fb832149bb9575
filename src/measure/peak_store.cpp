#include "measure/peak_store.h"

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

}  // namespace

Peaks machine_peaks(const BackendSetup& setup, QuietStandard& standard, bool measure_again) {
  if (setup.target != "host_cpu" && setup.target != "cuda") return {};
  BackendSpec backend = parse_backends({}, setup.target).front();
  const BackendFacts facts = load_backend(backend, setup, {});
  // New kernels may use new instructions, with other peaks.
  const std::string code =
      facts.details.contains("engine") ? facts.details.at("engine") : facts.code_hash;
  std::string identity =
      fmt::format("{} {} {}", code, setup.device, cpus_for(setup.threads).size());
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

}  // namespace kb
