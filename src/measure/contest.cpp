#include "measure/contest.h"

#include <algorithm>
#include <memory>
#include <random>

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
  Round(const Problem& problem, std::span<Contestant> contestants, const MeasureSettings& settings,
        Sampler& sampler)
      : problem_(problem),
        settings_(settings),
        sampler_(sampler),
        call_limit_(settings.timeout_seconds.value_or(default_call_limit(problem))) {
    for (Contestant& contestant : contestants) {
      if (!contestant.ok()) continue;
      contestant.rounds.emplace_back();
      players_.push_back(std::make_unique<Player>(contestant, settings.setup));
    }
  }

  // False if no backend is left.
  bool play(Placement& placement) {
    sampler_.begin_round();
    prepare();
    if (backends_left()) placement.wait_until_usual([this] { return core_latency(); });
    const Sampler::Calls first = take_turn(Request::Kind::first_call, "making the first call");
    for (const auto& player : players_) player->first = player->latest;
    sampler_.record_first_calls(first);

    while (backends_left() && sampler_.wants_turn()) {
      keep(&Player::latest, take_turn(Request::Kind::sample, "being timed"));
    }
    const bool last_counts = sampler_.last_calls_count();
    const Sampler::Calls last = take_turn(Request::Kind::last_call, "making the last call");
    if (last_counts) keep(&Player::latest, last);
    if (sampler_.first_calls_count(last)) keep(&Player::first, first);
    const bool any_left = backends_left();
    players_.clear();
    sampler_.end_round();
    return any_left;
  }

 private:
  struct Player {
    Player(Contestant& who, const BackendSetup& setup) : contestant(who), worker(who.spec, setup) {}
    Contestant& contestant;
    Worker worker;
    Sample first;
    Sample latest;
  };

  bool backends_left() const {
    return std::ranges::any_of(players_,
                               [](const auto& player) { return !player->contestant.is_control; });
  }

  // Puts a request to each player in random order, and drops those that fail.
  void ask_each(const std::function<Reply(Player&)>& ask) {
    static std::mt19937 random{std::random_device()()};
    std::ranges::shuffle(players_, random);
    for (auto& player : players_) {
      const Reply reply = ask(*player);
      player->contestant.checking_seconds += reply.checking_seconds;
      if (reply.status == Status::ok) continue;
      Reply& outcome = player->contestant.outcome;
      outcome.status = reply.status;
      outcome.note = reply.note;
      if (!reply.code_hash.empty()) outcome.code_hash = reply.code_hash;
      player.reset();
    }
    std::erase(players_, nullptr);
  }

  void prepare() {
    constexpr double kCompileSeconds = 600;
    ask_each([&](Player& player) {
      const Request request{.kind = player.contestant.is_control ? Request::Kind::prepare_control
                                                                 : Request::Kind::prepare,
                            .problems = {problem_},
                            .seed = settings_.seed};
      Reply reply = player.worker.ask(request, "preparing", kCompileSeconds + checking_seconds());
      if (reply.status == Status::ok) player.contestant.outcome = reply;
      return reply;
    });
  }

  double core_latency() {
    for (const auto& player : players_) {
      if (player->contestant.is_control) return player->worker.core_latency();
    }
    return 0;
  }

  double checking_seconds() const {
    return (settings_.setup.cold_cache ? 10 : 1) + static_cast<double>(problem_.bytes()) / 50e6;
  }

  Sampler::Calls take_turn(Request::Kind kind, std::string_view activity) {
    Sampler::Calls calls{HUGE_VAL, 0, 0};
    ask_each([&](Player& player) -> Reply {
      const Request sample{.kind = Request::Kind::sample, .seconds = sampler_.sample_seconds()};
      if (player.contestant.is_control) {
        Reply reply = player.worker.ask(sample, activity, 60);
        player.latest = reply.sample;
        return reply;
      }
      Reply reply = player.worker.ask(kind == Request::Kind::sample ? sample : Request{kind},
                                      activity, call_limit_ + checking_seconds());
      if (reply.status != Status::ok) return reply;
      const double seconds = reply.sample.seconds;
      if (seconds > call_limit_) {
        return {Status::timeout,
                fmt::format("a call took {}, and the limit is {}", format_duration(seconds),
                            format_duration(call_limit_))};
      }
      player.latest = reply.sample;
      if (kind != Request::Kind::sample) player.contestant.outcome.rms_error = reply.rms_error;
      calls = {std::min(calls.shortest_seconds, seconds), std::max(calls.slowest_seconds, seconds),
               calls.total_seconds + seconds};
      return reply;
    });
    return calls;
  }

  void keep(Sample Player::*which, Sampler::Calls calls) {
    bool disturbed = false;
    for (const auto& player : players_) {
      const Sample& sample = (*player).*which;
      player->contestant.rounds.back().push_back(sample);
      disturbed |= sample.lost_share > kDisturbedShare;
    }
    sampler_.record_turn(calls, disturbed);
  }

  const Problem& problem_;
  const MeasureSettings& settings_;
  Sampler& sampler_;
  double call_limit_;
  std::vector<std::unique_ptr<Player>> players_;
};

}  // namespace

void run_contest(const Problem& problem, std::span<Contestant> contestants,
                 const MeasureSettings& settings, const Effort& effort, Placement& placement,
                 const std::function<bool()>& settled) {
  const auto backends = std::ranges::count(contestants, false, &Contestant::is_control);
  Sampler sampler(effort, static_cast<int>(backends),
                  [&] { return monotonic_seconds() - placement.waited_seconds(); });
  while (Round(problem, contestants, settings, sampler).play(placement) &&
         sampler.wants_round(settled())) {
  }
}

}  // namespace kb
