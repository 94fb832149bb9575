#include "measure/agenda.h"

#include <algorithm>

#include "machine/machine.h"

namespace kb {
namespace {

// Waiting for quiet samples may lengthen a short run to this many seconds, and a long one by this
// share of the time spent on short calls.
constexpr double kWaitUntilSeconds = 7;
constexpr double kWaitShare = 0.75;
// After waiting this long in vain, assume that the machine is never quiet, as with many threads on
// a shared host.
constexpr double kMostVainSeconds = 15;
constexpr double kLongestDelaySeconds = 20;  // From the start of a trial until its rows are stored.

}  // namespace

Agenda::Agenda(const Trial::Context& context, double deadline)
    : context_(context), deadline_(deadline), start_(context.workers.clock()) {}

bool Agenda::has_wait_budget() const {
  const double now = context_.workers.clock();
  const double worked = now - start_ - waited_seconds_;
  return now < deadline_ && waited_in_vain_seconds_ < kMostVainSeconds &&
         waited_seconds_ < std::max(kWaitUntilSeconds - worked, kWaitShare * sampled_seconds_);
}

bool Agenda::is_due(const Trial& trial) const {
  using enum Trial::Need;
  return trial.need() == usual_samples ||
         (trial.need() == verdict && context_.workers.clock() < deadline_) ||
         (trial.need() == quiet_samples && has_wait_budget());
}

// Time also passes while other problems are measured, so most of the budget is saved for the end.
bool Agenda::may_wait() const {
  constexpr double kFirstSeconds = 1;
  const bool has_work = !is_finishing_ || std::ranges::any_of(items_, [](const Item& item) {
    return item.trial.need() == Trial::Need::usual_samples;
  });
  const double early_share = std::max(kFirstSeconds, kWaitShare * sampled_seconds_ / 2);
  return has_wait_budget() && (!has_work || waited_seconds_ < early_share);
}

void Agenda::await_usual_placement() {
  constexpr double kStepSeconds = 0.05;
  const auto& [backends, settings, comparisons, workers, standard] = context_;
  // A gate compares backends within this run, so any placement of the cores will do.
  if (settings.is_gate || settings.iterations || standard.core_latency() == 0) return;
  while (may_wait()) {
    const double start = workers.clock();
    const double latency =
        workers.draw_cores(settings.setup.threads, standard.core_latency(), kStepSeconds);
    waited_seconds_ += workers.clock() - start;
    if (!is_further_apart(latency, standard.core_latency())) return;
    waited_in_vain_seconds_ += workers.clock() - start;
    standard.learn_placement(latency);
  }
}

void Agenda::end_front() {
  const Item item = std::move(items_.front());
  items_.pop_front();
  item.on_end(item.trial.results());
}

void Agenda::visit(Trial& trial) {
  const bool is_waiting = trial.need() == Trial::Need::quiet_samples;
  if (trial.seeks_quiet()) await_usual_placement();
  const double start = context_.workers.clock();
  trial.visit();
  if (!trial.seeks_quiet()) return;
  const double seconds = context_.workers.clock() - start;
  (is_waiting ? waited_seconds_ : sampled_seconds_) += seconds;
  if (is_waiting) waited_in_vain_seconds_ += seconds;
  if (trial.need() == Trial::Need::nothing && trial.has_quiet_samples()) {
    waited_in_vain_seconds_ = 0;
  }
}

void Agenda::visit_those_due() {
  for (Item& item : items_) {
    const bool is_waiting = item.trial.need() == Trial::Need::quiet_samples;
    if (is_due(item.trial) && (!is_waiting || may_wait())) visit(item.trial);
  }
  while (!items_.empty() && !is_due(items_.front().trial)) end_front();
}

void Agenda::measure(const Problem& problem, OnEnd on_end) {
  items_.push_back({Trial(problem, context_), std::move(on_end), context_.workers.clock()});
  visit_those_due();
  if (!items_.empty() && context_.workers.clock() > items_.front().begun + kLongestDelaySeconds) {
    finish();
  }
}

void Agenda::finish() {
  is_finishing_ = true;
  while (!items_.empty()) visit_those_due();
  is_finishing_ = false;
}

void Agenda::salvage() {
  while (!items_.empty()) {
    items_.front().trial.need() == Trial::Need::nothing ? end_front() : items_.pop_front();
  }
}

}  // namespace kb
