#include "measure/trial.h"

#include <algorithm>

#include "backends/registry.h"
#include "check/checked_gemm.h"
#include "machine/machine.h"
#include "support/rounding.h"
#include "support/text.h"

namespace kb {
namespace {

Effort effort_for(const MeasureSettings& settings) {
  // Starting a GPU takes a process a second or two.
  if (settings.setup.target != "host_cpu") return {6, 12, 8, 20, settings.iterations};
  return {12, 32, 0.5, 2, settings.iterations};
}

Eviction eviction_for(const MeasureSettings& settings) {
  return {settings.setup.cache, this_machine().last_level_bytes};
}

int64_t pool_bytes(const Problem& problem, const MeasureSettings& settings) {
  return OperandPool::bytes_needed(problem, eviction_for(settings));
}

// An estimate of a backend's packed copies of the weights, which are in whole vectors of whole
// lanes, and may hold fp8 widened.
int64_t packed_bytes(const Problem& problem, const MeasureSettings& settings) {
  if (!problem.has_constant_weights()) return 0;
  const View weights = problem.view(problem.weights_in);
  const Format format = is_fp8(weights.format.type) ? Dtype::bf16 : weights.format;
  const int64_t lines = problem.weights_in == Input::a ? problem.m : problem.n;
  const double bytes = 1.0 * OperandPool::copies_needed(problem, eviction_for(settings)) *
                       weights.matrices * round_up(lines, 16) *
                       round_up(format.bytes_of(problem.k), 4);
  return static_cast<int64_t>(std::min(bytes, kMaxBytes));
}

// With room for the program and for a backend's own buffers.
int64_t worker_bytes(const Problem& problem, std::span<const BackendSpec> backends,
                     const MeasureSettings& settings) {
  int copies = 1;
  for (const BackendSpec& spec : backends) {
    copies = std::max(copies, find_backend_kind(spec.name).operand_copies);
  }
  const int64_t pool = copies * pool_bytes(problem, settings) + packed_bytes(problem, settings);
  // The pool and the backend each list the copies, which can be millions.
  const int64_t lists =
      OperandPool::copies_needed(problem, eviction_for(settings)) * 3 * sizeof(Operands);
  return pool + pool / 8 + lists + CheckedGemm::other_bytes_needed(problem) + (24 << 20);
}

// The widest interval, over the backends, of the estimate that a verdict will rest on.
double most_noise(const std::vector<Measurement>& measurements) {
  const bool is_paired =
      std::ranges::any_of(measurements, [](const Measurement& m) { return m.speedup.has_value(); });
  double most = 0;
  for (const Measurement& m : measurements) {
    const Estimate between_runs = m.cycles.value_or(m.control_ratio.value_or(m.seconds));
    most =
        std::max(most, (is_paired ? m.speedup.value_or(Estimate()) : between_runs).noise_percent());
  }
  return most;
}

}  // namespace

Trial::Trial(const Problem& problem, const Context& context) : context_(context) {
  const auto& [backends, settings, comparisons, workers, standard] = context;
  const int64_t needed = worker_bytes(problem, backends, settings);
  const int64_t available = available_memory();
  if (needed > available) {
    refusal_ = fmt::format("needs {} of memory; {} is available", format_bytes(needed),
                           format_bytes(available));
    return;
  }
  const int64_t fit = std::min(available / needed, std::ssize(backends));
  is_paired_ = fit > 1;
  if (settings.setup.target == "host_cpu") {
    control_.emplace(problem, settings.setup.threads, settings.setup.cache);
    if (fit * needed + control_->footprint_bytes + (8 << 20) > available) control_.reset();
  }
  for (auto next = backends.begin(); next != backends.end();) {
    std::vector<Contestant> contestants;
    if (is_paired_ && next != backends.begin()) contestants.push_back({backends.front()});
    while (next != backends.end() && std::ssize(contestants) < fit) {
      contestants.push_back({*next++});
    }
    const Sampler sampler(effort_for(settings), std::ssize(contestants), workers.clock);
    if (control_) contestants.push_back({.is_control = true});
    contests_.push_back({.problem = problem,
                         .contestants = std::move(contestants),
                         .sampler = sampler,
                         .follows_clock = control_ && control_->stays_in_l2(),
                         .any_placement = settings.is_gate});
  }
}

void Trial::visit() {
  Need most = Need::nothing;
  for (Contest& contest : contests_) {
    const Assessment last = run_rounds(contest);
    if (&contest == &contests_.front()) has_quiet_samples_ = last.baseline_has_quiet_samples;
    most = std::max(most, last.need);
  }
  need_ = most;  // Not before: an interruption leaves a round half played.
}

Trial::Assessment Trial::run_rounds(Contest& contest) const {
  constexpr double kVisitSeconds = 0.06;
  Sampler& sampler = contest.sampler;
  const double end = sampler.seconds_spent() + kVisitSeconds;
  while (true) {
    // The last visit's assessment is out of date: other trials have since refined the standard.
    const Assessment now = assess(contest);
    if (now.suspects_two_speeds) sampler.seek_both_speeds();
    const bool goes_on = (now.need == Need::usual_samples && !sampler.seeks_quiet()) ||
                         (now.need != Need::nothing && sampler.seconds_spent() < end);
    if (!goes_on) return now;
    if (now.need == Need::verdict) sampler.lift_limits();
    contest.run_round(context_.settings, context_.workers, context_.standard);
  }
}

Trial::Assessment Trial::assess(const Contest& contest) const {
  const Sampler& sampler = contest.sampler;
  if (!contest.has_backends()) return {Need::nothing};
  if (sampler.rounds() == 0) return {Need::usual_samples};
  const KeptSamples kept = contest.kept_samples(context_.standard);
  const std::vector<Measurement> measurements =
      summarise(contest, kept, control_, context_.standard);
  if (sampler.wants_round(kept.clean_rounds, most_noise(measurements))) {
    return {Need::usual_samples};
  }
  constexpr int64_t kRoundsToSeeBothSpeeds = 16;
  const bool is_suspected = std::ranges::any_of(kept.slow_turns, &SlowTurns::are_suspected);
  const bool seeks_both_speeds =
      is_suspected && sampler.rounds() < kRoundsToSeeBothSpeeds && sampler.has_time_left();
  return {seeks_both_speeds ? Need::usual_samples : further_need(sampler, kept, measurements),
          is_suspected, measurements.front().quiet_samples > 0};
}

Trial::Need Trial::further_need(const Sampler& sampler, const KeptSamples& kept,
                                const std::vector<Measurement>& measurements) const {
  // Testing after every round raises false alarms as about so many independent tests would.
  constexpr int64_t kLooks = 5;
  const double threshold = context_.settings.threshold_percent;
  const auto is_open = [&](const Measurement& m) {
    if (!m.speedup || !may_be_slower(-*m.speedup, threshold)) return false;
    if (sampler.rounds() < kEnoughRounds) return true;
    return judge_change(-*m.speedup, threshold, kLooks * context_.comparisons) != Verdict::slower &&
           sampler.has_time_left();
  };
  if (context_.settings.is_gate && std::ranges::any_of(measurements, is_open)) return Need::verdict;
  const bool lacks_quiet =
      kept.clean_rounds < std::min<int64_t>(kEnoughRounds, sampler.rounds()) ||
      std::ranges::any_of(kept.slow_turns, [](const SlowTurns& slow) { return slow.error() > 0; });
  return sampler.seeks_quiet() && lacks_quiet && sampler.has_time_left() ? Need::quiet_samples
                                                                         : Need::nothing;
}

bool Trial::seeks_quiet() const {
  return std::ranges::any_of(contests_, [](const Contest& contest) {
    return contest.sampler.rounds() > 0 && contest.sampler.seeks_quiet();
  });
}

std::vector<Measurement> Trial::results() const {
  if (!refusal_.empty()) {
    return std::vector<Measurement>(context_.backends.size(), {{Status::unsupported, refusal_}});
  }
  std::vector<Measurement> all;
  for (const Contest& contest : contests_) {
    const std::vector<Measurement> some =
        summarise(contest, contest.kept_samples(context_.standard), control_, context_.standard);
    const bool repeats_baseline = is_paired_ && !all.empty();
    if (repeats_baseline && is_failure(some[0].outcome.status)) all[0] = some[0];
    all.insert(all.end(), some.begin() + (repeats_baseline ? 1 : 0), some.end());
  }
  for (Measurement& m : std::span(all).subspan(1)) {
    if (m.outcome.status != Status::ok || all[0].outcome.status != Status::ok) {
      m.speedup.reset();
      continue;
    }
    if (!m.speedup) {
      m.outcome.note = join_notes(m.outcome.note, "not paired: two workers do not fit in memory");
      m.verdict = Verdict::inconclusive;
      continue;
    }
    // It follows from the two times shown, also where the baseline was measured again.
    const double shown = all[0].seconds.value - m.seconds.value;
    m.speedup = m.speedup->widened(std::abs(shown - m.speedup->value));
    m.speedup->value = shown;
    m.verdict =
        judge_change(-*m.speedup, context_.settings.threshold_percent, context_.comparisons);
  }
  return all;
}

double expected_seconds(const Problem& problem, double call_seconds, int backends,
                        const MeasureSettings& settings) {
  constexpr double kProcessSeconds = 0.004;
  constexpr double kSetUpBytesPerSecond = 3e9;
  constexpr double kRequestSeconds = 0.3e-3;
  constexpr double kUsualNoisePercent = 1.5;
  constexpr double kControlCall = 0.4e-3;
  const double set_up =
      (pool_bytes(problem, settings) + packed_bytes(problem, settings)) / kSetUpBytesPerSecond +
      (settings.setup.target == "host_cpu" ? kProcessSeconds : 1);
  const double control_set_up =
      kProcessSeconds +
      Control(problem, settings.setup.threads, settings.setup.cache).footprint_bytes /
          kSetUpBytesPerSecond / 2;
  const auto turn_seconds = [&](const Sampler& sampler, double call) {
    const double warm_up = call < kNeedsNoWarmUp ? call + kWarmUpSeconds : 0;
    return kRequestSeconds + warm_up +
           std::max({sampler.turn_seconds(), sampler.sample_seconds(), call});
  };
  // The sampler itself, played on a clock that these rough costs advance.
  const Sampler::Calls calls{call_seconds, call_seconds, backends * call_seconds};
  double now = 0;
  Sampler sampler(effort_for(settings), backends, [&] { return now; });
  do {
    sampler.begin_round();
    now += backends * set_up + control_set_up + calls.total_seconds;
    sampler.record_first_calls(calls);
    for (; sampler.wants_turn(); sampler.record_turn(calls, 0)) {
      now += backends * turn_seconds(sampler, call_seconds) + turn_seconds(sampler, kControlCall);
    }
    now += calls.total_seconds;
    sampler.end_round();
  } while (sampler.wants_round(sampler.rounds(), kUsualNoisePercent));
  return now;
}

}  // namespace kb
