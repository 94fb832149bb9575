#include <algorithm>
#include <map>
#include <memory>

#include "cli/build_info.h"
#include "cli/command.h"
#include "cli/plot.h"
#include "cli/progress.h"
#include "cli/run_options.h"
#include "cli/run_tables.h"
#include "cli/selection_options.h"
#include "support/process.h"
#include "support/text.h"

namespace kb {
namespace {

struct RunRequest {
  Selection selection;
  RunOptions options;
  PlotRequest plot;
  bool version = false;
  bool build_info = false;
};

// Every failure on a line of its own; other notes grouped by their text.
std::string notes_on(std::span<const ResultRow> rows) {
  std::string text;
  std::map<std::pair<Status, std::string>, std::vector<std::string>> groups;
  for (const ResultRow& row : rows) {
    if (is_failure(row.status)) {
      text += fmt::format("FAILED {} on {}: {}: {}\n", row.name(), row.backend, name_of(row.status),
                          row.note);
    } else if (!row.note.empty()) {
      groups[{row.status, fmt::format("{}: {}", row.backend, row.note)}].push_back(row.name());
    }
  }
  for (const auto& [key, names] : groups) {
    const bool is_ok = key.first == Status::ok;
    text += fmt::format("{} {} on {}\n", is_ok ? "Note on" : "Skipped",
                        is_ok && names.size() == 1 ? names[0] : counted(std::ssize(names), "row"),
                        key.second);
  }
  return text;
}

struct GateResult {
  std::string text;
  ExitCode code = ExitCode::done;
};

GateResult judge_gate(std::span<const ResultRow> rows, const Session& session) {
  GateResult gate;
  for (size_t i = 0; i < rows.size() && session.settings.is_gate; ++i) {
    const ResultRow& row = rows[i];
    const auto add = [&](std::string_view word, const std::string& reason, ExitCode code) {
      gate.text += fmt::format("{} {} on {}: {}\n", word, row.name(), row.backend, reason);
      gate.code = std::max(gate.code, code);
    };
    const std::optional<Estimate> speedup = row.speedup_estimate();
    const std::string reason = speedup ? "time " + change_text(-*speedup) : row.note;
    if (row.status == Status::unsupported &&
        rows[i - i % session.backends.size()].status == Status::ok) {
      add("MISSING", "the baseline runs it, but " + row.note, ExitCode::failed_rows);
    } else if (row.verdict == Verdict::slower) {
      add("SLOWER", reason, ExitCode::slower);
    } else if (row.verdict == Verdict::inconclusive &&
               (!speedup || may_be_slower(-*speedup, session.settings.threshold_percent))) {
      add("Inconclusive", reason, ExitCode::done);
    }
  }
  return gate;
}

ExitCode measure(const RunRequest& request) {
  const double start = monotonic_seconds();
  const Session session = make_session(request.selection, request.options);
  if (request.options.fail_if_slower && session.backends.size() < 2) {
    throw Error("--fail_if_slower compares backends: give --backend twice, the baseline first");
  }
  Progress progress;
  const SessionResult result = run_session(session, progress);
  const std::vector<ResultRow>& rows = result.rows;

  const auto ok = std::ranges::count(rows, Status::ok, &ResultRow::status);
  const auto failed = std::ranges::count_if(rows, is_failure, &ResultRow::status);
  const auto skipped = std::ssize(rows) - ok - failed;
  const GateResult gate = judge_gate(rows, session);
  std::string text;
  for (const std::string& part :
       {rows_table(rows), speedup_summary(rows, session.settings.threshold_percent),
        session.selected.is_workload ? workload_summary(rows, session.selected.alternatives) : "",
        notes_on(rows) + gate.text}) {
    if (!part.empty()) text += '\n' + part;
  }
  text += fmt::format("\n{} checked and ok, {} failed, {} skipped, in {}", counted(ok, "row"),
                      failed, skipped, format_duration(monotonic_seconds() - start));
  if (result.path.empty()) {
    tell(text);  // Stdout carries the CSV alone.
  } else {
    print(fmt::format("{}\nResults: {}\n", text, result.path.string()));
  }

  if (failed > 0 || gate.code == ExitCode::failed_rows) return ExitCode::failed_rows;
  if (ok == 0) throw Error("nothing was measured: every row is unsupported");
  const auto paired = [](const ResultRow& row) { return row.speedup.has_value(); };
  if (request.options.fail_if_slower && std::ranges::none_of(rows, paired)) {
    throw Error("--fail_if_slower had nothing to judge: no problem was paired with the baseline");
  }
  return gate.code;
}

ExitCode run_request(const RunRequest& request) {
  if (request.version) {
    print(fmt::format("kernel-bench {}\n", build_info().at("version")));
  } else if (request.build_info) {
    for (const auto& [name, value] : build_info()) print(fmt::format("{}: {}\n", name, value));
  } else if (wanted(request.plot)) {
    return plot_roofline(request.plot, request.selection);
  } else {
    return measure(request);
  }
  return ExitCode::done;
}

}  // namespace

Command run_command() {
  const auto request = std::make_shared<RunRequest>();
  std::vector<Option> options = {
      {"--version", "", "Print the version", &request->version},
      {"--build_info", "", "Print the compiler, flags, ISA levels and library versions",
       &request->build_info},
  };
  std::ranges::move(selection_options(request->selection), std::back_inserter(options));
  std::ranges::move(run_options(request->options), std::back_inserter(options));
  std::ranges::move(plot_options(request->plot), std::back_inserter(options));
  return {.summary = "Measure GEMM kernels, check every result, and write CSV",
          .examples = R"(
kernel-bench --dtype i8 --tag square
kernel-bench --shape 4096x16x4096:NT --dtype bf16 --backend onednn --backend native
kernel-bench --dtype f32 --backend cblas:lib=./old.so --backend cblas:lib=./new.so --fail_if_slower 2
kernel-bench --problems onednn_verbose.log -o workload.csv
kernel-bench --shape 16x4096x4096 --dtype bf16 --weights none packed --cache weights
kernel-bench diff yesterday.csv results/latest.csv)",
          .options = std::move(options),
          .run = [request] { return run_request(*request); }};
}

}  // namespace kb
