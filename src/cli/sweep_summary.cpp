#include "cli/sweep_summary.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.h"

namespace kb {
namespace {

constexpr std::string_view kFindingNames[] = {"failed", "missing",    "error",   "slower",
                                              "unmet",  "unresolved", "skipped", "note",
                                              "met",    "cleared",    "faster"};

bool has_finding(const SweepOutcome& outcome, Finding::Kind kind) {
  return std::ranges::count(outcome.findings, kind, &Finding::kind) > 0;
}

}  // namespace

std::string sweep_summary(const SweepOutcome& outcome, const History& history, bool in_full) {
  constexpr int64_t kMostLinesOfAKind = 10;
  const size_t kinds = in_full ? std::size(kFindingNames) : static_cast<size_t>(Finding::Kind::met);
  std::vector<std::string> counts;
  std::string lines;
  for (size_t kind = 0; kind < kinds; ++kind) {
    int64_t count = 0;
    for (const Finding& finding : outcome.findings) {
      if (finding.kind != static_cast<Finding::Kind>(kind)) continue;
      if (++count > kMostLinesOfAKind && !in_full) continue;
      lines +=
          fmt::format("{:<11}{}\n", kFindingNames[kind], join(split(finding.text, "\r\n"), " "));
    }
    if (count > kMostLinesOfAKind && !in_full) {
      lines += fmt::format("{:<11}and {} more\n", kFindingNames[kind], count - kMostLinesOfAKind);
    }
    if (count > 0) counts.push_back(fmt::format("{} {}", count, kFindingNames[kind]));
  }
  if (counts.empty() && !in_full) return {};
  if (outcome.run.empty()) return lines;

  int64_t rows = 0;
  for (const auto& part : outcome.rows) rows += std::ssize(part);
  const std::vector<std::string>& baseline = history.baseline_runs();
  const std::string judged = baseline.empty() ? ""
                             : baseline.front() == outcome.run
                                 ? ", now the baseline"
                                 : ", against the baseline " + baseline.front();
  std::string text = fmt::format(
      "Run {}, {}{}: {}\n{}Report: {}\n", outcome.run, counted(rows, "row"), judged,
      counts.empty() ? "all is well" : join(counts, ", "), lines, history.report_path().string());
  if (has_finding(outcome, Finding::Kind::slower) || has_finding(outcome, Finding::Kind::missing)) {
    text +=
        "If this is intended, repeat the command with --accept to make this run the baseline.\n";
  }
  return text;
}

ExitCode sweep_exit_code(const SweepOutcome& outcome) {
  using enum Finding::Kind;
  if (has_finding(outcome, failed) || has_finding(outcome, missing)) return ExitCode::failed_rows;
  if (has_finding(outcome, error)) return ExitCode::cannot_run;
  return has_finding(outcome, slower) || has_finding(outcome, unmet) ? ExitCode::slower
                                                                     : ExitCode::done;
}

}  // namespace kb
