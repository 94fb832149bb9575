#include "measure/contest.h"

#include <algorithm>
#include <memory>
#include <random>

#include "measure/placement.h"
#include "measure/worker.h"
#include "support/text.h"

namespace kb {
namespace {

double default_call_limit(const Problem& problem) {
  // Slower than a plain triple loop.
  return 10 + problem.operations() / 0.2e9 + static_cast<double>(problem.bytes()) / 50e6;
}

class Round {
 public:
  Round(Contest& contest, const MeasureSettings& settings, const Workers& workers,
        QuietStandard& standard)
      : contest_(contest),
        sampler_(contest.sampler),
        settings_(settings),
        standard_(standard),
        call_limit_(settings.timeout_seconds.value_or(default_call_limit(contest.problem))) {
    sampler_.begin_round();
    for (Contestant& contestant : contest.contestants) {
      if (!contestant.ok()) continue;
      contestant.rounds.emplace_back();
      participants_.push_back({&contestant, workers.start(contestant.spec, settings.setup)});
    }
  }

  void run() {
    prepare();
    const Turn first = checked_calls(Request::Kind::first_call, "making the first call");
    sampler_.record_first_calls(first.calls);
    while (contest_.has_backends() && sampler_.wants_turn()) {
      const Turn turn = take_turn([](const Contestant&) { return true; });
      if (sampler_.record_turn(turn.calls, turn.lost_share)) keep(turn);
    }
    const auto lacks_quiet = [this](const Contestant& one) { return wants_extra_turn(one); };
    while (contest_.has_backends() && std::ranges::any_of(contest_.contestants, lacks_quiet)) {
      keep(take_turn(lacks_quiet));
    }
    const Turn last = checked_calls(Request::Kind::last_call, "making the last call");
    if (sampler_.first_calls_count(last.calls)) keep(first);
    if (sampler_.last_calls_count()) {
      keep(last);
      sampler_.record_turn(last.calls, 0);
    }

    Rounds samples;
    for (const Participant& participant : participants_) {
      samples.push_back(participant.contestant->rounds.back());
    }
    standard_.learn_placement(median_core_latency(samples));
    participants_.clear();
    sampler_.end_round();
  }

 private:
  struct Participant {
    Contestant* contestant;
    Workers::Ask ask;
  };
  struct Turn {
    std::vector<std::pair<Contestant*, Sample>> samples;
    Sampler::Calls calls;
    double lost_share = 0;  // The most that a backend lost.
  };

  // Puts a request to each participant in random order, and drops those that fail.
  void ask_each(const std::function<Reply(Participant&)>& ask) {
    static std::mt19937 random{std::random_device()()};
    std::ranges::shuffle(participants_, random);
    for (Participant& participant : participants_) {
      const Reply reply = ask(participant);
      participant.contestant->checking_seconds += reply.checking_seconds;
      if (reply.status == Status::ok) continue;
      Reply& outcome = participant.contestant->outcome;
      outcome.status = reply.status;
      outcome.note = reply.note;
      if (!reply.code_hash.empty()) outcome.code_hash = reply.code_hash;
      participant.ask = nullptr;
    }
    std::erase_if(participants_, [](const Participant& participant) { return !participant.ask; });
  }

  void prepare() {
    constexpr double kCompileSeconds = 600;
    const bool is_first = sampler_.rounds() == 0;
    ask_each([&](Participant& participant) {
      const Request request{.kind = participant.contestant->is_control
                                        ? Request::Kind::prepare_control
                                        : Request::Kind::prepare,
                            .problems = {contest_.problem},
                            .seed = settings_.seed,
                            .thorough = is_first};
      Reply reply = participant.ask(request, "preparing", kCompileSeconds + checking_seconds());
      if (reply.status == Status::ok && is_first) participant.contestant->outcome = reply;
      return reply;
    });
  }

  double checking_seconds() const {
    return (settings_.setup.cache != Cache::hot ? 10 : 1) +
           static_cast<double>(contest_.problem.bytes()) / 50e6;
  }

  Reply ask_for_calls(Participant& participant, const Request& request, std::string_view activity,
                      Turn& turn) {
    constexpr double kControlSeconds = 60;
    Contestant& contestant = *participant.contestant;
    Reply reply =
        participant.ask(request, activity,
                        contestant.is_control ? kControlSeconds : call_limit_ + checking_seconds());
    if (reply.status != Status::ok) return reply;
    std::vector<Sample> samples = reply.more_samples;
    samples.insert(samples.begin(), reply.sample);
    standard_.learn_widths(samples);
    for (const Sample& sample : samples) turn.samples.emplace_back(&contestant, sample);
    if (contestant.is_control) return reply;

    const Sample best = std::ranges::min(samples, {}, &Sample::seconds);
    if (best.seconds * (1 - best.lost_share) > call_limit_) {
      return {Status::timeout,
              fmt::format("a call took {}, and the limit is {}", format_duration(best.seconds),
                          format_duration(call_limit_))};
    }
    // Choosing one backend's samples by their probes, and not another's, would favour it.
    if (request.kind == Request::Kind::sample && best.threads == 0 && best.lost_share == 0) {
      sampler_.do_without_probes();
    }
    turn.lost_share = std::max(turn.lost_share, best.lost_share);
    turn.calls = {std::min(turn.calls.shortest_seconds, best.seconds),
                  std::max(turn.calls.slowest_seconds, best.seconds),
                  turn.calls.total_seconds + best.seconds};
    return reply;
  }

  Turn take_turn(const std::function<bool(const Contestant&)>& takes_part) {
    const Request request{.kind = Request::Kind::sample,
                          .seconds = sampler_.sample_seconds(),
                          .turn_seconds = sampler_.turn_seconds()};
    Turn turn;
    ask_each([&](Participant& participant) {
      return takes_part(*participant.contestant)
                 ? ask_for_calls(participant, request, "being timed", turn)
                 : Reply();
    });
    return turn;
  }

  Turn checked_calls(Request::Kind kind, std::string_view activity) {
    Turn turn;
    if (kind == Request::Kind::last_call && sampler_.last_calls_count()) {
      turn = take_turn(&Contestant::is_control);
    }
    ask_each([&](Participant& participant) {
      if (participant.contestant->is_control) return Reply();
      Reply reply = ask_for_calls(participant, {kind}, activity, turn);
      Reply& outcome = participant.contestant->outcome;
      if (reply.status != Status::ok) return reply;
      outcome.rms_error = reply.rms_error;
      if (kind == Request::Kind::last_call && sampler_.rounds() == 0) {
        outcome.note = join_notes(outcome.note, reply.note);
      }
      return reply;
    });
    return turn;
  }

  bool wants_extra_turn(const Contestant& contestant) const {
    if (!contestant.ok()) return false;
    int64_t count = 0;
    double seconds = 0;
    for (const Sample& sample : contestant.rounds.back()) {
      if (standard_.disturbance_of(sample) != Disturbance::none) continue;
      ++count;
      seconds += sample.seconds * static_cast<double>(sample.calls);
    }
    return sampler_.wants_extra_turn(count, seconds);
  }

  void keep(const Turn& turn) {
    ++turns_;
    for (auto [contestant, sample] : turn.samples) {
      sample.turn = turns_;
      contestant->rounds.back().push_back(sample);
    }
  }

  Contest& contest_;
  Sampler& sampler_;
  const MeasureSettings& settings_;
  QuietStandard& standard_;
  double call_limit_;
  std::vector<Participant> participants_;
  int64_t turns_ = 0;
};

}  // namespace

Workers Workers::of_this_machine() {
  return {[](const BackendSpec& spec, const BackendSetup& setup) -> Ask {
            return std::bind_front(&Worker::ask, std::make_shared<Worker>(spec, setup));
          },
          monotonic_seconds, draw_cores_together};
}

bool Contest::has_backends() const {
  return std::ranges::any_of(contestants,
                             [](const Contestant& one) { return one.ok() && !one.is_control; });
}

void Contest::run_round(const MeasureSettings& settings, const Workers& workers,
                        QuietStandard& standard) {
  Round(*this, settings, workers, standard).run();
}

KeptSamples Contest::kept_samples(const QuietStandard& standard) const {
  if (!has_backends()) return {};
  std::vector<Rounds> all;
  for (const Contestant& contestant : contestants) {
    if (contestant.ok()) all.push_back(contestant.rounds);
  }
  using enum SampleChoice::Keep;
  const SampleChoice::Keep keep = sampler.has_fixed_count() ? everything
                                  : sampler.seeks_quiet()   ? quiet
                                                            : uninterrupted;
  const bool has_control = contestants.back().is_control && contestants.back().ok();
  return keep_samples(all, standard, {keep, has_control, follows_clock, any_placement});
}

}  // namespace kb
