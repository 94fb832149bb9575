#include "analysis/report/tables.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/report/chart.h"
#include "analysis/report/html.h"
#include "analysis/report/workload_times.h"
#include "records/identity.h"
#include "support/error.h"
#include "support/text.h"

namespace kb {
namespace {

// Further rows are in the page but hidden, which spares the browser their layout.
constexpr size_t kRowsShownAtFirst = 200;
constexpr size_t kChangesShownAtFirst = 10;

std::string cell_of(std::optional<double> value, std::string_view unit = "") {
  return value ? round_number(*value).append(unit) : "";
}

struct GeometricMean {
  double log_sum = 0;
  int64_t count = 0;

  void add(std::optional<double> value) {
    if (value > 0) log_sum += std::log(*value), ++count;
  }
  std::optional<double> value() const {
    return count > 0 ? std::optional(std::exp(log_sum / count)) : std::nullopt;
  }
};

std::string long_table(const HtmlTable& table, std::string_view id) {
  return table.markup(fmt::format("id={} class=long", id));
}

std::string facts_text(const Provenance::Facts& facts) {
  std::vector<std::string> pairs;
  for (const auto& [name, value] : facts) {
    if (!value.empty()) pairs.push_back(fmt::format("{}: {}", name, value));
  }
  return join(pairs, "\n");
}

std::string provenance_terms(const Provenance& known) {
  std::string terms;
  const auto add = [&](const std::string& term, const std::string& text) {
    if (!text.empty()) terms += element("dt", escaped(term)) + element("dd", escaped(text));
  };
  const Machine& machine = known.machine;
  add("command", join(known.command, " "));
  add("started", known.started);
  add("finished", known.finished.empty() ? "never: the run is not complete" : known.finished);
  add("machine", fmt::format("{}, {}, {} of memory\n{}\nfingerprint {}", machine.cpu_name,
                             counted(machine.cores, "core"), format_bytes(machine.memory_bytes),
                             machine.system, machine.fingerprint));
  add("merged from", facts_text(known.hosts));
  std::vector<std::string> peaks;
  const Peaks measured = known.peaks.value_or(Peaks());
  for (const auto& [dtype, rate] : measured.operations_per_second) {
    peaks.push_back(fmt::format("{}: {} Gop/s", name_of(dtype), round_number(rate * 1e-9)));
  }
  for (const auto& [bytes, rate] : measured.bandwidths) {
    peaks.push_back(
        fmt::format("reading {}: {} GB/s", format_bytes(bytes), round_number(rate * 1e-9)));
  }
  add("peaks", join(peaks, "; "));
  add("settings", facts_text(known.settings));
  for (const auto& [label, facts] : known.backends) add("backend " + label, facts_text(facts));
  add("build", facts_text(known.build));
  add("disturbances", known.disturbances.empty() ? "none seen" : join(known.disturbances, "\n"));
  return element("dl", terms);
}

}  // namespace

std::string summary_table(const Results& results) {
  struct Totals {
    int64_t ok = 0, failed = 0, skipped = 0;
    GeometricMean gigaops, roofline, speedup;
    std::set<std::string> baselines;
  };
  std::vector<Totals> by_series(results.series.size());
  for (const ShownRow& shown : results.rows) {
    Totals& totals = by_series[shown.series];
    const Status status = shown.row->status;
    ++(status == Status::ok ? totals.ok : is_failure(status) ? totals.failed : totals.skipped);
    totals.gigaops.add(shown.gigaops());
    totals.roofline.add(shown.row->roofline_percent);
    if (!shown.has_speedup()) continue;
    totals.speedup.add(shown.row->speedup);
    totals.baselines.insert(shown.baseline());
  }
  const WorkloadTimes workload(results);
  HtmlTable table({{"backend", "prose"},
                   {"ok", "number"},
                   {"failed", "number"},
                   {"skipped", "number"},
                   {"Gop/s", "number", "Geometric mean over the rows that are ok"},
                   {"of roofline", "number", "Geometric mean"},
                   {"speed-up", "number", "Geometric mean over the rows that were paired"},
                   {"over", "prose"},
                   {"workload time", "number", "Time by count, summed over the rows that are ok"}});
  for (size_t i = 0; i < by_series.size(); ++i) {
    const Totals& totals = by_series[i];
    const auto unless_none = [](int64_t count) { return count > 0 ? std::to_string(count) : ""; };
    const std::string caveat = totals.failed + totals.skipped > 0 ? " (incomplete)" : "";
    table.add({results.series[i], std::to_string(totals.ok), unless_none(totals.failed),
               unless_none(totals.skipped), cell_of(totals.gigaops.value()),
               cell_of(totals.roofline.value(), "%"), cell_of(totals.speedup.value(), "×"),
               join({totals.baselines.begin(), totals.baselines.end()}, ", "),
               workload.empty() || totals.ok == 0 ? "" : workload.text(i) + caveat});
  }
  return table.markup();
}

std::string changes_table(const Results& results) {
  struct Change {
    std::string when;
    const Trend::Point* point;
    std::string_view run;
  };
  std::vector<Change> changes;
  for (const Timeline& timeline : results.timelines) {
    for (const Trend& trend : timeline.trends) {
      for (const Trend::Point& point : trend.points) {
        if (point.change_percent) {
          changes.push_back(
              {run_label(timeline.runs[point.run]), &point, timeline.runs[point.run].name});
        }
      }
    }
  }
  if (changes.empty()) return "";
  std::ranges::stable_sort(changes, std::greater(), [](const Change& change) {
    return std::tie(change.when, change.run, change.point->change_percent);
  });
  HtmlTable table({{"first seen (UTC)"},
                   {"change"},
                   {"time", "number"},
                   {"problem", "code"},
                   {"backend", "prose"},
                   {"threads", "number"},
                   {"cache", "", "Shown where it is not hot"},
                   {"kernel", "code"},
                   {"run", "code"}});
  for (const auto& [when, point, run] : changes) {
    const ResultRow& row = *point->row;
    const double percent = point->change_percent.value_or(0);
    table.add({when, percent > 0 ? "▲ slower" : "▼ faster", fmt::format("{:+.1f}%", percent),
               row.name(), row.backend, row.threads ? std::to_string(*row.threads) : "",
               row.cache == "hot" ? "" : cache_label(row), row.kernel, std::string(run)},
              fmt::format("class={}{}", percent > 0 ? "slower" : "faster",
                          table.size() < kChangesShownAtFirst ? "" : " hidden"));
  }
  return long_table(table, "changes");
}

std::string rows_table(const Results& results) {
  std::vector<const ShownRow*> order;
  order.reserve(results.rows.size());
  for (const ShownRow& shown : results.rows) order.push_back(&shown);
  std::stable_partition(order.begin(), order.end(),
                        [](const ShownRow* shown) { return is_failure(shown->row->status); });
  const WorkloadTimes workload(results);
  HtmlTable table(
      {{"status"},
       {"problem", "code"},
       {"result", "", "Shown for raw accumulators"},
       {"tag"},
       {"backend"},
       {"µs", "number", "Median time of a call"},
       {"± %", "number", "Half-width of the median's 95% interval"},
       {"Gop/s", "number"},
       {"GB/s", "number"},
       {"% roof", "number", "The median's share of what the machine's measured peaks allow"},
       {"speed-up", "number", "The baseline's time over this row's, and its 95% interval"},
       {"verdict", "", "On the speed-up"},
       {"calls", "number"},
       {"% time", "number", "Share of this backend's time for the workload"},
       {"kernel", "code"}});
  for (const ShownRow* const shown : order) {
    const ResultRow& row = *shown->row;
    const Problem& problem = shown->problem();
    const std::optional<double> seconds = shown->seconds();
    std::string speedup =
        shown->has_speedup() ? fmt::format("{:.3f}", row.speedup.value_or(0)) : "";
    if (!speedup.empty() && row.speedup_low && row.speedup_high) {
      speedup += fmt::format(" ({:.2f}–{:.2f})", *row.speedup_low, *row.speedup_high);
    }
    const bool has_share = seconds && !workload.empty();
    const char* const kind = is_failure(row.status) ? "failed" : seconds ? "ok" : "skipped";
    table.add(
        {std::string(name_of(row.status)), row.name() + (row.note.empty() ? "" : '\n' + row.note),
         !problem.has_raw_accumulators() ? "" : std::string(name_of(problem.result())),
         row.entry.tag, results.series[shown->series], seconds ? round_number(*seconds * 1e6) : "",
         row.noise_percent ? fmt::format("{:.1f}{}", *row.noise_percent,
                                         row.quiet_samples == 0 ? " (no quiet samples)" : "")
                           : "",
         cell_of(shown->gigaops()), seconds ? round_number(problem.bytes() / *seconds * 1e-9) : "",
         row.roofline_percent ? fmt::format("{:.0f}", *row.roofline_percent) : "", speedup,
         std::string(row.verdict ? name_of(*row.verdict) : ""),
         workload.empty() ? "" : std::to_string(row.entry.count),
         has_share ? fmt::format("{:.1f}",
                                 100 * *seconds * row.entry.count / workload.seconds_with(*shown))
                   : "",
         row.kernel},
        fmt::format("class={}{}", kind, table.size() < kRowsShownAtFirst ? "" : " hidden"));
  }
  return long_table(table, "rows");
}

std::string provenance_list(const Results& results) {
  std::vector<const ResultFile*> files;
  for (const ShownRow& shown : results.rows) {
    if (files.empty() || files.back() != shown.file) files.push_back(shown.file);
  }
  std::string markup;
  for (const ResultFile* const file : files) {
    const std::string title =
        fmt::format("{} ({})", file->path.string(), counted(std::ssize(file->rows), "row"));
    const std::string facts =
        file->provenance ? provenance_terms(*file->provenance)
                         : element("p", "No record of how it was measured lies beside this file.");
    markup += element("details", element("summary", escaped(title)) + facts,
                      files.size() == 1 ? "open" : "");
  }
  return markup;
}

}  // namespace kb
