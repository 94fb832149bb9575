#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/diff.h"
#include "history/baseline.h"
#include "sweep/sweep.h"

namespace kb {

// A row that may be slower than its baseline.
struct Suspect {
  RowPair rows;
  bool code_changed;    // Its hash, or its backend's settings.
  Judgement judgement;  // On the best evidence so far.
  bool was_paired = false;
  std::string failure;  // What went wrong when it was measured again.
};

// Seconds left of a sweep's time budget.
class Budget {
 public:
  explicit Budget(std::optional<double> minutes);
  std::optional<double> seconds_left() const;
  bool is_spent() const { return seconds_left().value_or(1) <= 0; }

 private:
  std::optional<double> end_;
};

// Measures the suspects of one backend again: taking turns with the baseline's code where that
// differs and was kept, and otherwise alone. They must all have the same `origin`.
void confirm_suspects(const std::vector<Suspect*>& suspects, const SweepPart& part, size_t backend,
                      const History& history, const Baseline::Origin& origin, const Budget& budget);

}  // namespace kb
