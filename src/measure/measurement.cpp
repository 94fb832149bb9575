#include "measure/measurement.h"

#include <algorithm>

#include "backends/registry.h"
#include "check/checked_gemm.h"
#include "machine/machine.h"
#include "measure/contest.h"
#include "measure/control.h"
#include "support/statistics.h"
#include "support/text.h"

namespace kb {
namespace {

constexpr double kTightPercent = 0.75;

Effort screening_effort(const MeasureSettings& settings) {
  return {.least_rounds = 8,
          .most_rounds = 24,
          .usual_seconds = 0.5,
          .most_seconds = 2,
          .samples = settings.iterations};
}

constexpr Effort kConfirmingEffort{
    .least_rounds = 6, .most_rounds = 200, .usual_seconds = 10, .most_seconds = HUGE_VAL};

int64_t pool_bytes(const Problem& problem, const MeasureSettings& settings) {
  return CheckedGemm::pool_bytes_needed(
      problem, settings.setup.cold_cache ? this_machine().last_level_bytes : 0);
}

// With room for the program and for a backend's own buffers.
int64_t worker_bytes(const Problem& problem, std::span<const BackendSpec> backends,
                     const MeasureSettings& settings) {
  int copies = 1;
  for (const BackendSpec& spec : backends) {
    copies = std::max(copies, find_backend_kind(spec.name).operand_copies);
  }
  const int64_t pool = copies * pool_bytes(problem, settings);
  return pool + pool / 8 + CheckedGemm::other_bytes_needed(problem) + (24 << 20);
}

Measurement summarise(const Contestant& contestant, bool keep_every_sample) {
  Measurement measurement{contestant.outcome};
  if (!contestant.ok()) return measurement;
  const Rounds kept = keep_every_sample ? contestant.rounds : least_disturbed(contestant.rounds);
  std::vector<double> seconds;
  for (const auto& round : kept) {
    for (const Sample& sample : round) seconds.push_back(sample.seconds);
  }
  for (const auto& round : contestant.rounds) {
    for (const Sample& sample : round) {
      measurement.disturbed_samples += sample.lost_share > kDisturbedShare;
    }
  }
  measurement.seconds = estimate_time(kept);
  measurement.mean_seconds = mean(seconds);
  measurement.min_seconds = std::ranges::min(seconds);
  measurement.checking_seconds = contestant.checking_seconds;
  measurement.processes = std::ssize(kept);
  measurement.samples = std::ssize(seconds);
  return measurement;
}

// Backends that take turns with each other, the baseline first, and with the control.
class Group {
 public:
  Group(const Problem& problem, std::vector<BackendSpec> backends, const MeasureSettings& settings,
        const std::optional<Control>& control, Placement& placement)
      : problem_(problem),
        backends_(std::move(backends)),
        settings_(settings),
        control_(control),
        placement_(placement) {}

  std::vector<Measurement> measure(int64_t comparisons) const {
    std::vector<Measurement> screened = compete(screening_effort(settings_), is_tight);
    if (!settings_.fail_if_slower) return screened;
    const SlowdownGate gate(*settings_.fail_if_slower, comparisons);
    const auto is_suspect = [&](const Measurement& m) {
      return m.speedup && gate.suspects(*m.speedup);
    };
    if (std::ranges::none_of(screened, is_suspect)) return screened;

    // Only new samples count: those that raised the suspicion were picked for being slow.
    std::vector<Measurement> confirmed = compete(kConfirmingEffort, [&](const Measurement& m) {
      return !m.speedup || gate.is_settled(*m.speedup);
    });
    for (size_t i = 0; i < confirmed.size(); ++i) {
      if (is_failure(screened[i].outcome.status)) confirmed[i] = screened[i];
      if (confirmed[i].speedup) confirmed[i].slowdown = gate.verdict(*confirmed[i].speedup);
    }
    return confirmed;
  }

 private:
  static bool is_tight(const Measurement& m) {
    if (m.outcome.status != Status::ok) return true;
    return m.speedup.value_or(m.control_ratio.value_or(m.seconds)).noise_percent() < kTightPercent;
  }

  std::vector<Measurement> compete(const Effort& effort,
                                   const std::function<bool(const Measurement&)>& settled) const {
    std::vector<Contestant> contestants(backends_.size());
    for (size_t i = 0; i < backends_.size(); ++i) contestants[i].spec = backends_[i];
    if (control_) contestants.push_back({.is_control = true});
    run_contest(problem_, contestants, settings_, effort, placement_,
                [&] { return std::ranges::all_of(results(contestants, effort), settled); });
    return results(contestants, effort);
  }

  std::vector<Measurement> results(std::vector<Contestant> contestants,
                                   const Effort& effort) const {
    const Rounds* const control =
        control_ && contestants.back().ok() ? &contestants.back().rounds : nullptr;
    std::vector<Measurement> measurements;
    for (size_t i = 0; i < backends_.size(); ++i) {
      Contestant& contestant = contestants[i];
      if (control != nullptr && contestant.ok()) {
        contestant.rounds = at_usual_placement(contestant.rounds, *control);
      }
      Measurement& m = measurements.emplace_back(summarise(contestant, effort.samples.has_value()));
      if (!contestant.ok()) continue;
      if (i > 0 && contestants[0].ok()) {
        m.speedup = estimate_ratio(contestants[0].rounds, contestant.rounds);
      }
      if (control != nullptr) {
        m.core_latency_seconds = usual_core_latency(*control);
        m.control = control_->name();
        m.control_ratio = estimate_ratio(contestant.rounds, *control);
        m.control_ratio->error = std::hypot(m.control_ratio->error, control_->unseen_drift());
      }
    }
    return measurements;
  }

  const Problem& problem_;
  std::vector<BackendSpec> backends_;
  const MeasureSettings& settings_;
  std::optional<Control> control_;
  Placement& placement_;
};

}  // namespace

std::vector<Measurement> measure_problem(const Problem& problem,
                                         std::span<const BackendSpec> backends,
                                         const MeasureSettings& settings, int64_t comparisons,
                                         Placement& placement) {
  const int64_t needed = worker_bytes(problem, backends, settings);
  const int64_t available = available_memory();
  if (needed > available) {
    const std::string note = fmt::format("needs {} of memory; {} is available",
                                         format_bytes(needed), format_bytes(available));
    return std::vector<Measurement>(backends.size(), {{Status::unsupported, note}});
  }
  const int64_t fit = std::min(available / needed, std::ssize(backends));
  std::optional<Control> control;
  if (settings.setup.target == "host_cpu") {
    control.emplace(problem, settings.setup.threads, settings.setup.cold_cache);
  }
  if (control && fit * needed + control->footprint_bytes + (8 << 20) > available) control.reset();

  // Where not all workers fit in memory, the backends meet the baseline a few at a time.
  std::vector<Measurement> measurements;
  while (measurements.size() < backends.size()) {
    const bool repeats_baseline = !measurements.empty() && fit > 1;
    std::vector<BackendSpec> members;
    if (repeats_baseline) members.push_back(backends[0]);
    for (size_t i = measurements.size(); i < backends.size() && std::ssize(members) < fit; ++i) {
      members.push_back(backends[i]);
    }
    std::vector<Measurement> group =
        Group(problem, members, settings, control, placement).measure(comparisons);
    if (repeats_baseline && is_failure(group[0].outcome.status)) measurements[0] = group[0];
    if (!measurements.empty() && fit == 1 && group[0].outcome.status == Status::ok) {
      group[0].outcome.note =
          join_notes(group[0].outcome.note, "not paired: two workers do not fit in memory");
      if (settings.fail_if_slower) group[0].slowdown = GateVerdict::unresolved;
    }
    measurements.insert(measurements.end(), group.begin() + (repeats_baseline ? 1 : 0),
                        group.end());
  }
  return measurements;
}

double expected_seconds(const Problem& problem, double call_seconds, int backends,
                        const MeasureSettings& settings) {
  // The sampler itself, played on a clock that these rough costs advance.
  constexpr double kProcessSeconds = 0.006;
  constexpr double kTurnSeconds = 0.001;
  constexpr double kSetUpBytesPerSecond = 3e9;
  const double set_up = kProcessSeconds + pool_bytes(problem, settings) / kSetUpBytesPerSecond;
  const double control_set_up =
      kProcessSeconds +
      Control(problem, settings.setup.threads, settings.setup.cold_cache).footprint_bytes /
          kSetUpBytesPerSecond / 2;
  const Sampler::Calls calls{call_seconds, call_seconds, backends * call_seconds};
  double now = 0;
  Sampler sampler(screening_effort(settings), backends, [&] { return now; });
  do {
    sampler.begin_round();
    now += backends * set_up + control_set_up + calls.total_seconds;
    sampler.record_first_calls(calls);
    while (sampler.wants_turn()) {
      const double sample = sampler.sample_seconds();
      const double warm_up = call_seconds < kNeedsNoWarmUp ? call_seconds : 0;
      now += backends * (kTurnSeconds + warm_up + std::max(sample, call_seconds)) + kTurnSeconds +
             sample + std::min(warm_up, 0.002);
      sampler.record_turn(calls, false);
    }
    now += calls.total_seconds + sampler.sample_seconds();
    if (sampler.last_calls_count()) sampler.record_turn(calls, false);
    sampler.end_round();
  } while (sampler.wants_round(false));
  return now;
}

}  // namespace kb
