#pragma once

#include <functional>
#include <span>
#include <vector>

#include "backends/spec.h"
#include "measure/protocol.h"
#include "measure/rounds.h"
#include "measure/sampler.h"
#include "measure/settings.h"

namespace kb {

// Where a contest gets its workers and its time: from this machine, or from a simulation.
struct Workers {
  using Ask = std::function<Reply(const Request&, std::string_view activity, double timeout)>;

  std::function<Ask(const BackendSpec&, const BackendSetup&)> start;  // It lives as long as `Ask`.
  Sampler::Clock clock;
  std::function<double(int threads, double latency, double seconds)>
      draw_cores;  // See placement.h.

  static Workers of_this_machine();
};

// One backend's part in a contest, or the control's.
struct Contestant {
  BackendSpec spec;
  bool is_control = false;
  Reply outcome;  // What it said when prepared, with its RMS error; or its first failure.
  Rounds rounds;
  double checking_seconds = 0;

  bool ok() const { return outcome.status == Status::ok; }
};

// Backends that take turns on one problem, the baseline first, and the control last.
struct Contest {
  Problem problem;
  std::vector<Contestant> contestants;
  Sampler sampler;
  bool follows_clock = false;  // These two are as in SampleChoice.
  bool any_placement = false;

  bool has_backends() const;  // That have not dropped out.
  // Every contestant gets a fresh process, and these take short turns in random order. One that
  // fails drops out, and the rest go on.
  void run_round(const MeasureSettings& settings, const Workers& workers, QuietStandard& standard);
  // Of the contestants that are ok; empty if no backend is.
  KeptSamples kept_samples(const QuietStandard& standard) const;
};

}  // namespace kb
