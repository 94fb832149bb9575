#include <algorithm>
#include <memory>

#include "backends/native/chooser.h"
#include "backends/native/rates_file.h"
#include "cli/run_options.h"
#include "cli/selection_options.h"
#include "support/statistics.h"
#include "support/table.h"
#include "support/text.h"

namespace kb {
namespace {

// Slower candidates would take most of the measuring time, and cannot win.
constexpr double kMeasuredWithin = 3;

struct ExplainRequest {
  Selection selection;
  RunOptions options;
  std::string isa;
  std::string format;
  bool measure = false;
};

// Each plan's seconds, from one paired run, where it was measured and right.
std::vector<std::optional<double>> measure_plans(Session session, const Entry& entry,
                                                 const std::vector<gemm::Plan>& plans,
                                                 bool& failed) {
  std::vector<std::string> specs;
  for (const gemm::Plan& plan : plans) {
    if (plan.cycles <= kMeasuredWithin * plans.front().cycles) {
      specs.push_back("native:kernel=" + plan.name());
    }
  }
  session.backends = parse_backends(specs, session.settings.setup.target);
  session.selected = {.entries = {entry}, .positions = {0}};
  session.output.reset();
  const std::vector<ResultRow> rows = run_session(session).rows;

  std::vector<std::optional<double>> seconds(plans.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i].status != Status::ok) {
      tell(fmt::format("{}: {}: {}", plans[i].name(), name_of(rows[i].status), rows[i].note));
      failed |= is_failure(rows[i].status);
    } else if (i > 0 && seconds[0] && rows[i].speedup) {
      seconds[i] = *seconds[0] / *rows[i].speedup;
    } else {
      seconds[i] = *rows[i].median_microseconds * 1e-6;
    }
  }
  return seconds;
}

std::string task_of(const gemm::Plan& plan) {
  return fmt::format("{}x{}x{}", plan.task.rows, plan.task.columns, plan.task.depth);
}

std::string block_of(const gemm::Plan& plan) {
  return fmt::format("{}x{}", plan.block.columns, plan.block.depth);
}

constexpr const char* kPlanColumns =
    "name,kernel,threads,task,block,cycles,measured_microseconds,chosen\n";

std::string plan_rows(const Problem& problem, const std::vector<gemm::Plan>& plans,
                      const std::vector<std::optional<double>>& seconds) {
  std::string text;
  for (size_t i = 0; i < plans.size(); ++i) {
    const gemm::Plan& plan = plans[i];
    text += fmt::format("{},{},{},{},{},{:.0f},{},{}\n", problem.name(), plan.name(), plan.threads,
                        task_of(plan), block_of(plan), plan.cycles,
                        seconds[i] ? fmt::format("{:.4f}", *seconds[i] * 1e6) : "",
                        i == 0 ? "True" : "False");
  }
  return text;
}

std::string plan_table(const std::vector<gemm::Plan>& plans,
                       const std::vector<std::optional<double>>& seconds, double gigahertz) {
  constexpr auto kRight = Table::Align::right;
  Table table({{"kernel"},
               {"threads", kRight},
               {"task", kRight},
               {"block", kRight},
               {"cycles", kRight},
               {"estimate", kRight},
               {"measured", kRight},
               {"choice"}});
  for (size_t i = 0; i < plans.size(); ++i) {
    const gemm::Plan& plan = plans[i];
    table.add({plan.name(), std::to_string(plan.threads), task_of(plan), block_of(plan),
               fmt::format("{:.0f}", plan.cycles), format_duration(plan.cycles / gigahertz * 1e-9),
               seconds[i] ? format_duration(*seconds[i]) : "", i == 0 ? "chosen" : ""});
  }
  return table.text();
}

// How much longer the chosen kernel took than the quickest, in percent.
double loss_percent(const std::vector<std::optional<double>>& seconds) {
  double best = *seconds.front();
  for (const std::optional<double>& each : seconds) best = std::min(best, each.value_or(best));
  return 100 * (*seconds.front() / best - 1);
}

ExitCode explain_choices(const ExplainRequest& request) {
  const Session session = make_session(request.selection, request.options);
  BackendSetup setup = session.settings.setup;
  setup.keys = {{"isa", request.isa}};
  const native::Chooser chooser(setup);
  for (const std::string& notice : session.selected.notices) tell(notice);
  tell(native::is_calibrated()
           ? "Rates: " + native::calibration_path().string()
           : "Rates: the defaults; `kernel-bench calibrate` measures this machine's");

  const bool as_csv = request.format == "csv";
  if (as_csv) print(kPlanColumns);
  bool failed = false;
  std::vector<double> losses;
  for (const Entry& entry : session.selected.entries) {
    const std::vector<gemm::Plan> plans = chooser.candidates(entry.problem);
    std::vector<std::optional<double>> seconds(plans.size());
    if (request.measure) seconds = measure_plans(session, entry, plans, failed);
    print(as_csv ? plan_rows(entry.problem, plans, seconds)
                 : fmt::format("{}\n{}\n", entry.problem.name(),
                               plan_table(plans, seconds, chooser.model().machine.gigahertz)));
    if (seconds.front()) losses.push_back(loss_percent(seconds));
  }
  if (!losses.empty()) {
    const std::string summary = fmt::format(
        "Over {}, the chosen kernel took {:.1f}% longer than the quickest on average, "
        "and {:.1f}% at worst",
        counted(losses.size(), "problem"), mean(losses), std::ranges::max(losses));
    as_csv ? tell(summary) : print(summary + '\n');
  }
  return failed ? ExitCode::failed_rows : ExitCode::done;
}

}  // namespace

Command explain_command() {
  const auto request = std::make_shared<ExplainRequest>();
  std::vector<Option> options = {
      {"--measure", "", "Also time the candidates estimated at up to 3 times the best",
       &request->measure},
      {"--format",
       "table|csv",
       "How to show the candidates (default table)",
       &request->format,
       {"table", "csv"}},
      {"--isa", "LEVEL", "Leave out kernels above this level, as native:isa= does", &request->isa},
  };
  for (Option& option : run_options(request->options)) {
    if (option.names == "--threads" || option.names == "--iterations" ||
        option.names == "--cache") {
      option.group = options.front().group;
      options.push_back(std::move(option));
    }
  }
  for (Option& option : selection_options(request->selection)) options.push_back(std::move(option));
  return {"explain", "Show every native kernel for a problem, its estimated cycles, and the choice",
          R"(kernel-bench explain --dtype bf16 --shape 8192x8x4096
             kernel-bench explain --dtype i8 --shape 64x1280x2048:NN --measure)",
          std::move(options), [request] { return explain_choices(*request); }};
}

}  // namespace kb
