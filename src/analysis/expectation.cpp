#include "analysis/expectation.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <cmath>

#include "analysis/change.h"
#include "records/result_csv.h"
#include "support/text.h"

namespace kb {
namespace {

using Outcome = ExpectationResult::Outcome;

ExpectationResult skipped_for(std::string reason) { return {Outcome::skipped, std::move(reason)}; }

std::string why_not_ok(const ResultRow& row) {
  return fmt::format("{} is {}{}{}", row.backend, name_of(row.status), row.note.empty() ? "" : ": ",
                     row.note);
}

std::string lacking_cpu_flags(std::vector<std::string> flags) {
  if (flags.empty()) return {};
  const std::vector<std::string> words = split(read_file("/proc/cpuinfo"), " \t\n");
  std::erase_if(flags,
                [&](const std::string& flag) { return std::ranges::count(words, flag) > 0; });
  return join(flags, ", ");
}

ExpectationResult at_least(double bound, const Estimate& found, std::string_view unit) {
  const std::string text = fmt::format("found {:.4g}{} ({:.4g} to {:.4g})", found.point(), unit,
                                       found.low(), found.high());
  const Estimate shortfall = Estimate{std::log(bound)} - found;
  if (shortfall.value <= 0) return {Outcome::met, text};
  if (judge_change(shortfall, 0, 1) == Verdict::slower) return {Outcome::unmet, text};
  return skipped_for(text + ", too close to tell");
}

ExpectationResult check_error(const ResultRow& row, double bound) {
  if (!row.rms_error) return skipped_for("the row has no rms_error");
  return {*row.rms_error <= bound ? Outcome::met : Outcome::unmet,
          fmt::format("found {:.3g}", *row.rms_error)};
}

ExpectationResult check_roofline(const ResultRow& row, double bound) {
  if (!row.roofline_percent) return skipped_for("no roofline is known for this row");
  return at_least(bound, Estimate::of(*row.roofline_percent, row.noise_percent, row.processes),
                  "%");
}

ExpectationResult check_speedup(const ResultRow& row, std::span<const ResultRow> rows,
                                const std::string& over, double bound) {
  const std::string measurement = identity_of(row, {"backend"});
  const auto is_sibling = [&](const ResultRow& other) {
    return identity_of(other, {"backend"}) == measurement;
  };
  const auto rival = std::ranges::find_if(
      rows, [&](const ResultRow& other) { return other.backend == over && is_sibling(other); });
  if (rival == rows.end()) return skipped_for(over + " was not measured");
  if (rival->status != Status::ok) return skipped_for(why_not_ok(*rival));
  if (std::ranges::find_if(rows, is_sibling)->status != Status::ok) {  // Nothing was paired.
    return at_least(bound, change_between(row, *rival).judged, "x");
  }
  // Both are paired with the first backend, whose own speed-up is exactly 1.
  return at_least(
      bound,
      row.speedup_estimate().value_or(Estimate()) - rival->speedup_estimate().value_or(Estimate()),
      "x");
}

}  // namespace

bool Expectation::covers(const Problem& problem) const {
  return (names.empty() || fnmatch(names.c_str(), problem.name().c_str(), 0) == 0) &&
         (dtypes.empty() || std::ranges::count(dtypes, name_of(problem.dtype())) > 0);
}

std::vector<ExpectationResult> check_expectation(const Expectation& expectation,
                                                 std::span<const ResultRow> rows) {
  const std::string lacking = lacking_cpu_flags(expectation.cpu_flags);
  std::vector<ExpectationResult> results;
  for (const ResultRow& row : rows) {
    if (!expectation.backend.empty() && row.backend != expectation.backend) continue;
    if (!expectation.covers(row.entry.problem)) continue;
    const auto add = [&](const std::string& expected, const auto& check) {
      ExpectationResult result = !lacking.empty() ? skipped_for("this CPU lacks " + lacking)
                                 : row.status != Status::ok ? skipped_for(why_not_ok(row))
                                                            : check();
      results.push_back({result.outcome, fmt::format("{}: expected {}; {}", identity_of(row),
                                                     expected, result.text)});
    };
    if (const auto bound = expectation.max_rms_error) {
      add(fmt::format("an RMS error of at most {}", *bound),
          [&] { return check_error(row, *bound); });
    }
    if (const auto bound = expectation.min_roofline_percent) {
      add(fmt::format("at least {}% of the roofline", *bound),
          [&] { return check_roofline(row, *bound); });
    }
    if (const auto bound = expectation.min_speedup; bound && row.backend != expectation.over) {
      add(fmt::format("at least {}x the speed of {}", *bound, expectation.over),
          [&] { return check_speedup(row, rows, expectation.over, *bound); });
    }
  }
  return results;
}

}  // namespace kb
