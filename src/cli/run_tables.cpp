#include "cli/run_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "support/estimate.h"
#include "support/table.h"
#include "support/text.h"

namespace kb {
namespace {

constexpr Table::Align kRight = Table::Align::right;

std::vector<std::string> labels_of(std::span<const ResultRow> rows) {
  std::vector<std::string> labels;
  for (const ResultRow& row : rows) {
    if (std::ranges::count(labels, row.backend) == 0) labels.push_back(row.backend);
  }
  return labels;
}

std::string speedup_text(double value, double low, double high) {
  return fmt::format("{:.3f}x [{:.3f}, {:.3f}]", value, low, high);
}

// Only where it stands out.
std::string tail_text(const ResultRow& row) {
  constexpr double kLongTail = 2;
  const double tail = row.tail_microseconds.value_or(0);
  const bool is_long = row.quiet_samples > 0 && tail > kLongTail * row.microseconds().value_or(0);
  return is_long ? format_duration(tail * 1e-6) : "";
}

double total_seconds(const ResultRow& row) {
  return row.microseconds().value_or(0) * 1e-6 * static_cast<double>(row.entry.count);
}

struct Total {
  std::string label;
  std::vector<const ResultRow*> rows;
};

// A workload's time is a sum for each backend and alternative.
std::vector<Total> rows_by_total(std::span<const ResultRow> rows,
                                 std::span<const Alternative> alternatives) {
  std::vector<Total> totals;
  const auto add = [&](const std::string& backend, const Alternative* only) {
    Total total{only == nullptr || only->label.empty() ? backend : backend + ", " + only->label};
    for (const ResultRow& row : rows) {
      if (row.backend == backend &&
          (only == nullptr || only->problems.contains(row.entry.problem))) {
        total.rows.push_back(&row);
      }
    }
    if (!total.rows.empty()) totals.push_back(std::move(total));
  };
  for (const std::string& backend : labels_of(rows)) {
    if (alternatives.empty()) add(backend, nullptr);
    for (const Alternative& alternative : alternatives) add(backend, &alternative);
  }
  return totals;
}

}  // namespace

std::string rows_table(std::span<const ResultRow> rows) {
  const bool several = labels_of(rows).size() > 1;
  Table table({{"problem"},
               {"result"},
               {"backend"},
               {"time", kRight},
               {"noise", kRight},
               {""},
               {"tail", kRight},
               {"Gop/s", kRight},
               {"GB/s", kRight},
               {"roofline", kRight},
               {"ns/element", kRight},
               {"RMS error", kRight},
               {"speed-up", kRight},
               {"verdict"},
               {"check"},
               {"kernel"}});
  for (const ResultRow& row : rows) {
    const Problem& problem = row.entry.problem;
    const bool timed = row.microseconds().has_value();
    const double seconds = row.microseconds().value_or(0) * 1e-6;
    const bool epilogue = timed && !problem.epilogue.empty();
    table.add({
        row.name(),
        !problem.has_raw_accumulators() ? "" : std::string(name_of(problem.result())),
        several ? row.backend : "",
        timed ? format_duration(seconds) : "",
        row.noise_percent ? fmt::format("{:.1f}%", *row.noise_percent) : "",
        row.quiet_samples == 0 ? "no quiet samples" : "",
        tail_text(row),
        timed ? fmt::format("{:.1f}", problem.operations() / seconds / 1e9) : "",
        timed && row.cache != "hot" ? fmt::format("{:.1f}", problem.bytes() / seconds / 1e9) : "",
        row.roofline_percent ? fmt::format("{:.0f}%", *row.roofline_percent) : "",
        epilogue ? fmt::format("{:.3f}", seconds * 1e9 / (problem.batch * problem.m * problem.n))
                 : "",
        epilogue && row.rms_error ? fmt::format("{:.2e}", *row.rms_error) : "",
        row.speedup ? speedup_text(*row.speedup, *row.speedup_low, *row.speedup_high) : "",
        std::string(row.verdict ? name_of(*row.verdict) : ""),
        std::string(name_of(row.status)),
        row.kernel,
    });
  }
  return table.text();
}

std::string speedup_summary(std::span<const ResultRow> rows, double threshold_percent) {
  using enum Verdict;
  const std::vector<std::string> labels = labels_of(rows);
  if (labels.size() < 2) return "";
  Table table({{"against " + labels[0]},
               {"geometric mean [95%]", kRight},
               {fmt::format("verdict at {}%", threshold_percent)},
               {"faster", kRight},
               {"same", kRight},
               {"slower", kRight},
               {"inconclusive", kRight}});
  for (const std::string& label : labels) {
    std::vector<Estimate> speedups;
    std::map<Verdict, int> tally;
    for (const ResultRow& row : rows) {
      const std::optional<Estimate> speedup = row.speedup_estimate();
      if (row.backend != label || !speedup) continue;
      speedups.push_back(*speedup);
      ++tally[row.verdict.value_or(inconclusive)];
    }
    if (speedups.empty()) continue;
    const Estimate mean = mean_of(speedups);
    table.add({label, speedup_text(mean.point(), mean.low(), mean.high()),
               std::string(name_of(judge_change(-mean, threshold_percent, 1))),
               std::to_string(tally[faster]), std::to_string(tally[same]),
               std::to_string(tally[slower]), std::to_string(tally[inconclusive])});
  }
  return table.text();
}

std::string workload_summary(std::span<const ResultRow> rows,
                             std::span<const Alternative> alternatives) {
  constexpr double kMostOfTheTime = 0.8;
  constexpr size_t kMostLines = 10;
  Table totals({{"backend"}, {"workload time", kRight}, {""}});
  Table largest(
      {{"most of the time"}, {"problem"}, {"calls", kRight}, {"time", kRight}, {"share", kRight}});
  for (auto& [label, timed] : rows_by_total(rows, alternatives)) {
    const auto missing =
        std::erase_if(timed, [](const ResultRow* row) { return !row->microseconds(); });
    double total = 0;
    for (const ResultRow* const row : timed) total += total_seconds(*row);
    totals.add({label, timed.empty() ? "-" : format_duration(total),
                missing > 0 ? "incomplete: without " + counted(missing, "problem") : ""});
    std::ranges::sort(timed, std::greater(),
                      [](const ResultRow* row) { return total_seconds(*row); });
    double shown = 0;
    for (size_t i = 0; i < std::min(kMostLines, timed.size()) && shown < kMostOfTheTime * total;
         ++i) {
      const double seconds = total_seconds(*timed[i]);
      shown += seconds;
      largest.add({label, timed[i]->name(), std::to_string(timed[i]->entry.count),
                   format_duration(seconds), fmt::format("{:.1f}%", 100 * seconds / total)});
    }
  }
  return largest.text() + '\n' + totals.text();
}

}  // namespace kb
