#pragma once

#include <optional>
#include <span>
#include <vector>

#include "measure/measurement.h"

namespace kb {

// The measuring of one problem on every backend. It goes in visits, between which other problems
// are measured: its samples then meet more of the machine's states, quiet ones among them.
class Trial {
 public:
  // What all trials of a run share. It must outlive them.
  struct Context {
    std::span<const BackendSpec> backends;
    MeasureSettings settings;
    int64_t comparisons = 1;  // In the whole run; the verdicts allow for their number.
    Workers workers;
    QuietStandard& standard;
  };
  enum class Need { nothing, quiet_samples, verdict, usual_samples };

  Trial(const Problem& problem, const Context& context);

  void visit();  // Brief, except that long calls get all their usual samples at once.
  Need need() const { return need_; }
  bool seeks_quiet() const;  // False until its calls are known to be short.
  bool has_quiet_samples() const { return has_quiet_samples_; }  // Of the first backend.
  std::vector<Measurement> results() const;

 private:
  struct Assessment {
    Need need;
    bool suspects_two_speeds = false;  // These two are known once the usual samples are in.
    bool baseline_has_quiet_samples = false;
  };

  Assessment run_rounds(Contest& contest) const;  // Those of one visit.
  Assessment assess(const Contest& contest) const;
  Need further_need(const Sampler& sampler, const KeptSamples& kept,
                    const std::vector<Measurement>& measurements) const;

  const Context& context_;
  std::string refusal_;  // Why the problem cannot be measured here.
  std::optional<Control> control_;
  // Where not all workers fit in memory, the backends meet the baseline a few at a time.
  std::vector<Contest> contests_;
  bool is_paired_ = true;
  bool has_quiet_samples_ = false;
  Need need_ = Need::usual_samples;
};

// How long the usual samples should take, if one call of each backend takes `call_seconds`.
double expected_seconds(const Problem& problem, double call_seconds, int backends,
                        const MeasureSettings& settings);

}  // namespace kb
