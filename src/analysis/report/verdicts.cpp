#include "analysis/report/verdicts.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "analysis/report/html.h"
#include "support/text.h"

namespace kb {
namespace {

// The rows that a new default replaced in this very run.
std::string replacements_in(const StoredRun& run) {
  HtmlTable table({{"row", "prose"}, {"is now", "prose"}});
  for (const auto& [identity, replacement] : run.record.replaced) {
    if (replacement.run == run.name) table.add({identity, join(replacement.successors, " and ")});
  }
  if (table.size() == 0) return "";
  return element("p", escaped(fmt::format("A new default has changed {}, so run {} is the new "
                                          "baseline there.",
                                          counted(table.size(), "row"), run.name))) +
         table.markup();
}

std::string verdict_on(const Timeline& timeline) {
  const StoredRun& run = timeline.runs.back();
  std::map<Verdict, int64_t> counts;
  std::set<std::string> baselines;
  std::vector<std::pair<std::string, Judgement>> changed;
  for (const auto& [identity, judgement] : run.record.judgements) {
    ++counts[judgement.verdict];
    baselines.insert(judgement.baseline);
    if (judgement.verdict != Verdict::same) changed.emplace_back(identity, judgement);
  }
  std::vector<std::string> tally;
  if (const auto failing = std::ssize(run.record.failing_since); failing > 0) {
    tally.push_back(fmt::format("{} failed or missing", failing));
  }
  for (const auto& [verdict, count] : counts) {
    tally.push_back(fmt::format("{} {}", count, name_of(verdict)));
  }
  std::vector<std::string> sentences;
  if (!tally.empty()) {
    sentences.push_back(
        fmt::format("Run {}{}{}: {}.", run.name, baselines.empty() ? "" : ", against the baseline ",
                    join({baselines.begin(), baselines.end()}, " and "), join(tally, ", ")));
  }
  const auto is_in_baseline = [&](const std::string& name) {
    return std::ranges::count(timeline.baseline_runs, name) > 0;
  };
  const bool has_moved = baselines.empty() ? run.record.replaced.empty()
                                           : std::ranges::none_of(baselines, is_in_baseline);
  if (!timeline.baseline_runs.empty() &&
      (has_moved || timeline.baseline_runs.front() == run.name)) {
    sentences.push_back(fmt::format("The baseline is now run {}.", timeline.baseline_runs.front()));
  }
  if (sentences.empty()) return "";

  std::ranges::stable_sort(changed, {}, [](const auto& one) {
    return std::pair(one.second.verdict, -one.second.change.value);
  });
  HtmlTable table({{"verdict"},
                   {"row", "prose"},
                   {"time", "number", "Against the baseline, with its 95% interval"},
                   {"threshold", "number"},
                   {"evidence", "prose"},
                   {"first seen", "code"}});
  for (const auto& [identity, judgement] : changed) {
    const auto since = run.record.slower_since.find(identity);
    const std::string verdict(name_of(judgement.verdict));
    table.add({verdict, identity, change_text(judgement.change),
               fmt::format("{}%", judgement.threshold_percent), judgement.evidence,
               since != run.record.slower_since.end() ? since->second : ""},
              "class=" + verdict);
  }
  return element("p", escaped(join(sentences, " "))) + (changed.empty() ? "" : table.markup());
}

}  // namespace

std::string sweep_verdicts(const Results& results) {
  std::string markup;
  for (const Timeline& timeline : results.timelines) {
    if (timeline.is_history) markup += verdict_on(timeline) + replacements_in(timeline.runs.back());
  }
  return markup;
}

}  // namespace kb
