#include "ablation/table.h"

#include <fmt/core.h>

#include <span>

#include "support/estimate.h"
#include "support/table.h"
#include "support/text.h"

namespace kb {
namespace {

using FlagOutcomes = std::vector<FlagSeries::Outcome>;

// A build's time over the first build's, as a geometric mean over the problems.
std::string flag_effect(std::span<const FlagOutcomes> problems, size_t build) {
  std::vector<Estimate> changes;
  bool identical = true;
  for (const FlagOutcomes& outcomes : problems) {
    const auto& [measured_build, row] = outcomes[build];
    if (row.status != Status::ok) return std::string(name_of(row.status));
    changes.emplace_back();
    if (measured_build == 0) continue;
    if (!row.speedup) return "no baseline";
    identical = false;
    changes.back() = -row.speedup_estimate().value();
  }
  if (identical) return "identical code";
  const Estimate mean = mean_of(changes);
  return fmt::format("{:+.1f}% [{:+.1f}, {:+.1f}]", mean.percent(), mean.low_percent(),
                     mean.high_percent());
}

std::string flag_time(const FlagOutcomes& outcomes, size_t build) {
  const ResultRow& row = outcomes[build].row;
  if (build > 0 || !row.microseconds()) return flag_effect({&outcomes, 1}, build);
  return format_duration(*row.microseconds() * 1e-6);
}

// Equal operands give equal errors, so this needs no interval.
std::string flag_error(const FlagOutcomes& outcomes, size_t build) {
  const std::optional<double> first = outcomes[0].row.rms_error;
  const std::optional<double> error = outcomes[build].row.rms_error;
  if (!error || (build > 0 && outcomes[build].measured_build == 0)) return "";
  if (build == 0 || !first || (*first == 0 && *error != 0)) return fmt::format("{:.2e}", *error);
  return *error == *first ? "same" : fmt::format("{:+.1f}%", 100 * (*error / *first - 1));
}

std::string flag_table(const std::vector<std::string>& flags, const FlagSeries& added,
                       const FlagSeries& dropped) {
  constexpr Table::Align right = Table::Align::right;
  Table table({{"problem"},
               {"flag"},
               {"added alone: time [95%]", right},
               {"RMS error", right},
               {"left out alone: time [95%]", right},
               {"RMS error", right}});
  for (size_t problem = 0; problem < added.outcomes.size(); ++problem) {
    const FlagOutcomes& with = added.outcomes[problem];
    const FlagOutcomes& without = dropped.outcomes[problem];
    for (size_t build = 0; build <= flags.size(); ++build) {
      table.add({build == 0 ? with[0].row.name() : "",
                 build == 0 ? "(against none | all)" : flags[build - 1], flag_time(with, build),
                 flag_error(with, build), flag_time(without, build), flag_error(without, build)});
    }
  }
  for (size_t build = 1; build <= flags.size() && added.outcomes.size() > 1; ++build) {
    table.add({build == 1 ? "geometric mean" : "", flags[build - 1],
               flag_effect(added.outcomes, build), "", flag_effect(dropped.outcomes, build), ""});
  }
  return table.text();
}

}  // namespace

std::string ablation_text(const Ablation& ablation) {
  std::string text =
      fmt::format("\n{}, on top of {}\n\n{}\n", ablation.compiler, ablation.base_flags,
                  flag_table(ablation.flags, ablation.added, ablation.dropped));
  for (const ResultRow& row : ablation.rows) {
    if (row.status == Status::ok) continue;
    text += fmt::format("{} with '{}': {}: {}\n", row.name(), row.backend, name_of(row.status),
                        row.note);
  }
  return text;
}

}  // namespace kb
