#pragma once

#include <functional>
#include <span>
#include <vector>

#include "backends/spec.h"
#include "measure/placement.h"
#include "measure/rounds.h"
#include "measure/sampler.h"
#include "measure/settings.h"

namespace kb {

// One backend's part in a contest, or the control's.
struct Contestant {
  BackendSpec spec;
  bool is_control = false;
  Reply outcome;  // What it said when prepared, with its RMS error; or its first failure.
  Rounds rounds;
  double checking_seconds = 0;

  bool ok() const { return outcome.status == Status::ok; }
};

// Measures one problem in rounds. In each, every contestant gets a fresh process, and these take
// short turns in random order. One that fails drops out, and the rest go on. `settled` says
// whether the samples so far answer the question.
void run_contest(const Problem& problem, std::span<Contestant> contestants,
                 const MeasureSettings& settings, const Effort& effort, Placement& placement,
                 const std::function<bool()>& settled);

}  // namespace kb
