#include "session/row_maker.h"

#include "backends/environment.h"
#include "support/hash.h"

namespace kb {
namespace {

constexpr const char* kConfirmedNote = "confirmed slower than allowed";
constexpr const char* kUnresolvedNote = "may be slower than allowed";

}  // namespace

ResultRow blank_row(const Session& session, size_t problem, size_t backend) {
  ResultRow row;
  row.index = session.selected.positions[problem] * std::ssize(session.backends) + backend;
  row.entry = session.selected.entries[problem];
  row.target = session.settings.setup.target;
  row.backend = session.backends[backend].label;
  row.threads = threads_of(session.backends[backend], session.settings.setup.threads);
  row.cache = session.settings.setup.cold_cache ? "cold" : "hot";
  row.host = this_machine().fingerprint;
  return row;
}

ResultRow measured_row(ResultRow row, const Measurement& measurement,
                       const Provenance& provenance) {
  const Reply& outcome = measurement.outcome;
  row.status = outcome.status;
  row.note = outcome.note;
  row.kernel = outcome.kernel;
  row.code_hash = outcome.code_hash;
  if (row.code_hash.empty()) {
    row.code_hash = hash_text(provenance.backends.at(row.backend).at("code_hash") + row.kernel);
  }
  if (row.status != Status::ok) return row;

  const bool cold = row.cache == "cold";
  if (cold) row.pool_bytes = outcome.pool_bytes;
  row.mean_microseconds = measurement.mean_seconds * 1e6;
  row.median_microseconds = measurement.seconds.figure() * 1e6;
  row.min_microseconds = measurement.min_seconds * 1e6;
  row.samples = measurement.samples;
  row.processes = measurement.processes;
  row.noise_percent = measurement.seconds.noise_percent();
  row.rms_error = outcome.rms_error;
  // The peaks are those of the run's thread count.
  if (const auto ideal = provenance.peaks->roofline_seconds(row.entry.problem, cold);
      ideal && std::to_string(*row.threads) == provenance.settings.at("threads")) {
    row.roofline_percent = 100 * *ideal / measurement.seconds.figure();
  }
  if (const auto& speedup = measurement.speedup) {
    row.speedup = speedup->figure();
    row.speedup_low = speedup->low();
    row.speedup_high = speedup->high();
  }
  if (const auto& ratio = measurement.control_ratio) {
    row.control = measurement.control;
    row.control_ratio = ratio->figure();
    row.control_noise_percent = ratio->noise_percent();
  }
  if (const auto& latency = measurement.core_latency_seconds) {
    row.core_latency_nanoseconds = *latency * 1e9;
  }
  if (measurement.slowdown == GateVerdict::confirmed) {
    row.note = join_notes(kConfirmedNote, row.note);
  }
  if (measurement.slowdown == GateVerdict::unresolved) {
    row.note = join_notes(kUnresolvedNote, row.note);
  }
  return row;
}

GateVerdict slowdown_of(const ResultRow& row) {
  if (row.note.starts_with(kConfirmedNote)) return GateVerdict::confirmed;
  return row.note.starts_with(kUnresolvedNote) ? GateVerdict::unresolved : GateVerdict::none;
}

}  // namespace kb
