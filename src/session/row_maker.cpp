#include "session/row_maker.h"

#include <numeric>

#include "backends/environment.h"
#include "check/speed_limit.h"
#include "support/hash.h"

namespace kb {
namespace {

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
  if (const auto impossible =
          beyond_speed_limit(row.entry.problem, *provenance.peaks, measurement.seconds.point(),
                             row.threads.value_or(1), may_have_matrix_units(row.target))) {
    row.status = Status::wrong;
    row.note = *impossible;
    return row;
  }

  const Cache cache = find_cache(row.cache).value();
  if (cache != Cache::hot) row.pool_bytes = outcome.pool_bytes;
  row.mean_microseconds = measurement.mean_seconds * 1e6;
  row.median_microseconds = measurement.seconds.point() * 1e6;
  row.min_microseconds = measurement.min_seconds * 1e6;
  row.tail_microseconds = measurement.tail_seconds * 1e6;
  row.samples = measurement.samples;
  row.quiet_samples = measurement.quiet_samples;
  const auto& taken = measurement.taken;
  row.disturbed_percent = 100 - 100.0 * taken[0] / std::reduce(taken.begin(), taken.end());
  row.issue_width = measurement.issue_width;
  row.verdict = measurement.verdict;
  row.processes = measurement.processes;
  row.noise_percent = measurement.seconds.noise_percent();
  row.rms_error = outcome.rms_error;
  // The peaks are those of the run's thread count.
  if (const auto ideal = provenance.peaks->roofline_seconds(row.entry.problem, cache);
      ideal && std::to_string(*row.threads) == provenance.settings.at("threads")) {
    row.roofline_percent = 100 * *ideal / measurement.seconds.point();
  }
  if (const auto& speedup = measurement.speedup) {
    row.speedup = speedup->point();
    row.speedup_low = speedup->low();
    row.speedup_high = speedup->high();
  }
  if (const auto& cycles = measurement.cycles) {
    row.cycles = cycles->point();
    row.cycles_noise_percent = cycles->noise_percent();
  }
  if (const auto& ratio = measurement.control_ratio) {
    row.control = measurement.control;
    row.control_ratio = ratio->point();
    row.control_noise_percent = ratio->noise_percent();
  }
  if (const auto& latency = measurement.core_latency_seconds) {
    row.core_latency_nanoseconds = *latency * 1e9;
  }
  return row;
}

}  // namespace

ResultRow blank_row(const Session& session, size_t problem, size_t backend) {
  ResultRow row;
  row.index = session.selected.positions[problem] * std::ssize(session.backends) + backend;
  row.entry = session.selected.entries[problem];
  row.target = session.settings.setup.target;
  row.backend = session.backends[backend].label;
  row.threads = threads_of(session.backends[backend], session.settings.setup.threads);
  row.cache = name_of(session.settings.setup.cache);
  row.host = this_machine().fingerprint;
  return row;
}

std::vector<ResultRow> measured_rows(const Session& session, size_t problem,
                                     std::vector<Measurement> measurements,
                                     const Provenance& provenance) {
  std::vector<ResultRow> rows;
  for (Measurement& measurement : measurements) {
    // The speed limit may have made the baseline wrong since it was paired.
    if (!rows.empty() && rows.front().status != Status::ok) {
      measurement.speedup.reset();
      measurement.verdict.reset();
    }
    rows.push_back(measured_row(blank_row(session, problem, rows.size()), measurement, provenance));
  }
  return rows;
}

}  // namespace kb
