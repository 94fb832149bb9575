#include "analysis/report/report.h"

#include <memory>

#include "cli/command.h"
#include "support/error.h"
#include "support/text.h"

namespace kb {
namespace {

struct ReportArguments {
  std::vector<std::string> inputs;
  std::string page = "report.html";
  std::string title;
  std::optional<int64_t> max_runs;
};

ExitCode report(const ReportArguments& arguments) {
  ReportRequest request{
      {arguments.inputs.begin(), arguments.inputs.end()}, arguments.page, arguments.title};
  if (arguments.max_runs.value_or(1) < 1) throw Error("--max_runs must be at least 1");
  request.max_runs = arguments.max_runs.value_or(request.max_runs);
  // As in `report -o *.csv`, which would put the page in place of a result.
  const std::string extension = lower_case(request.page.extension().string());
  if (extension == ".csv" || extension == ".json" || arguments.page == "-") {
    throw Error("-o {}: the report is a page; name it FILE.html", arguments.page);
  }
  refuse_to_replace(request.page, request.inputs);
  for (const std::string& notice : write_report(request)) tell(notice);
  tell("Wrote " + arguments.page);
  return ExitCode::done;
}

}  // namespace

Command report_command() {
  const auto arguments = std::make_shared<ReportArguments>();
  return {"report",
          "Write one self-contained page of charts and tables",
          R"(kernel-bench report results/latest.csv -o report.html
             kernel-bench report before.csv after.csv -o both.html
             kernel-bench report nightly -o trends.html)",
          {{"inputs",
            "CSV|DIR",
            "Result files, folders of them, or a sweep's history",
            &arguments->inputs,
            {},
            true},
           {"-o,--output", "FILE.html", "The page (default: report.html)", &arguments->page},
           {"--title", "TEXT", "Its heading (default: the first input's name)", &arguments->title},
           {"--max_runs", "N", "How many of a history's latest runs to show (default: 365)",
            &arguments->max_runs}},
          [arguments] { return report(*arguments); }};
}

}  // namespace kb
