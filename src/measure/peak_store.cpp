#include "measure/peak_store.h"

#include "machine/machine.h"
#include "measure/threads.h"
#include "measure/worker.h"
#include "support/hash.h"

namespace kb {

Peaks machine_peaks(const BackendSetup& setup, bool measure_again) {
  if (setup.target != "host_cpu" && setup.target != "cuda") return {};
  const BackendSpec backend = parse_backends({}, setup.target).front();
  const BackendFacts facts = load_backend(backend, setup, {});
  // New kernels may use new instructions, with other peaks.
  std::string identity =
      fmt::format("{} {} {}", facts.code_hash, setup.device, cpus_for(setup.threads).size());
  if (facts.details.contains("device")) identity += facts.details.at("device");
  const Path file = cache_directory() / "peaks" /
                    fmt::format("{}_{}_{}_threads_{}.json", this_machine().fingerprint,
                                setup.target, setup.threads, hash_text(identity).substr(0, 8));
  try {
    if (!measure_again) return peaks_from_json_text(read_file(file));
  } catch (const Error&) {
    // Not measured yet, or damaged.
  }
  Worker measurer(backend, setup);
  const Reply reply = measurer.require({Request::Kind::measure_peaks}, "measuring the peaks", 600);
  // Peaks from a busy moment would flatter every later run.
  constexpr double kBusyShare = 0.1;
  try {
    if (reply.sample.lost_share < kBusyShare) replace_file(file, reply.peaks);
  } catch (const Error&) {
    if (measure_again) throw;  // Otherwise a read-only home costs only the time to measure again.
  }
  return peaks_from_json_text(reply.peaks);
}

}  // namespace kb
