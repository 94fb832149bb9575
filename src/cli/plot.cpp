#include "cli/plot.h"

#include <algorithm>
#include <functional>
#include <set>

#include "analysis/report/charts.h"
#include "analysis/report/gnuplot.h"
#include "problems/catalogue.h"
#include "problems/sources.h"
#include "support/escape.h"
#include "support/text.h"

namespace kb {
namespace {

constexpr size_t kMostPanels = 24;

std::vector<Path> result_paths(const std::vector<std::string>& texts) {
  std::vector<Path> paths;
  for (const std::string& text : texts) {
    std::error_code ignored;
    const bool is_one = std::filesystem::exists(text, ignored);  // A comma may be part of a name.
    for (const std::string& name : split(text, is_one ? "" : ",")) paths.emplace_back(trim(name));
  }
  return paths;
}

PictureFormat picture_format(const std::string& name) {
  if (lower_case(name).ends_with(".png")) return PictureFormat::png;
  if (lower_case(name).ends_with(".svg")) return PictureFormat::svg;
  throw Error("--roofline needs --plot FILE.png or --plot FILE.svg{}",
              name.empty() ? "" : ", not " + name);
}

void refuse_other_filters(const Selection& selection) {
  Selection filters{.dtypes = selection.dtypes,
                    .tags = selection.tags,
                    .raw_accumulators = selection.raw_accumulators,
                    .settings = selection.settings};
  if (filters == selection) return;
  throw Error(
      "--roofline filters its rows by --dtypes, --tag, --model, --raw_accumulators and settings "
      "such as --weights only");
}

// Whether the problem already has the values of `combination`.
bool has_settings(const Problem& problem, const Combination& combination) {
  Problem changed = problem;
  try {
    combination.apply_to(changed);
  } catch (const Error&) {
    return false;
  }
  return changed == problem;
}

}  // namespace

std::vector<Option> plot_options(PlotRequest& request) {
  std::vector<Option> options = {
      {"--roofline", "CSV[,CSV]", "Draw these results instead of measuring", &request.results},
      {"--plot", "FILE", "The picture: .png or .svg", &request.picture},
      {"--model", "TEXT", "Draw only rows whose tag holds this", &request.model},
  };
  for (Option& option : options) option.group = "Plot";
  return options;
}

bool wanted(const PlotRequest& request) {
  return !request.results.empty() || !request.picture.empty() || !request.model.empty();
}

ExitCode plot_roofline(const PlotRequest& request, const Selection& selection) {
  if (request.results.empty()) {
    throw Error(
        "--plot and --model need --roofline CSV; to measure a model, use --tag or --tag_regex");
  }
  const PictureFormat format = picture_format(request.picture);
  refuse_other_filters(selection);
  const std::vector<Path> paths = result_paths(request.results);
  refuse_to_replace(request.picture, paths);
  const std::vector<Dtype> dtypes = parse_dtypes(selection.dtypes);
  const std::vector<std::string> tags = option_values(selection.tags);
  const std::vector<Combination> combinations = selection.settings.combinations();
  const auto is_wanted_tag = [&](const std::string& tag) {
    return lower_case(tag).find(lower_case(request.model)) != std::string::npos &&
           (tags.empty() || std::ranges::count(tags, tag) + std::ranges::count(tags, "all") > 0);
  };
  // A row bears one tag, but is found by any that the catalogue gives its problem.
  const auto has_wanted_tag = [&](const Entry& entry) {
    if (is_wanted_tag(entry.tag)) return true;
    const std::vector<std::string> built_in = catalogue_tags_of(entry.problem);
    return std::ranges::count(built_in, entry.tag) > 0 &&
           std::ranges::any_of(built_in, is_wanted_tag);
  };
  std::set<std::string> tags_seen;
  std::set<std::string> dtypes_seen;
  const Results results(paths, 1, [&](const ResultRow& row) {
    const Problem& problem = row.entry.problem;
    tags_seen.insert(row.entry.tag);
    dtypes_seen.emplace(name_of(problem.dtype()));
    return (dtypes.empty() || std::ranges::count(dtypes, problem.dtype()) > 0) &&
           (!selection.raw_accumulators || problem.has_raw_accumulators()) &&
           std::ranges::any_of(combinations, std::bind_front(has_settings, problem)) &&
           has_wanted_tag(row.entry);
  });
  if (results.rows.empty()) {
    throw Error("no row passes the filters; the files hold the dtypes {} and the tags {:.400}",
                join({dtypes_seen.begin(), dtypes_seen.end()}, ", "),
                printable_line(join({tags_seen.begin(), tags_seen.end()}, ", ")));
  }
  const std::vector<Chart> charts = roofline_charts(results);
  if (charts.empty()) throw Error("no row is ok, so there is nothing to draw");
  if (charts.size() > kMostPanels) {
    throw Error(
        "{} pairs of machine and dtype are more than the {} that fit a picture; use --dtypes, or "
        "report",
        charts.size(), kMostPanels);
  }
  replace_file(request.picture, draw_picture(charts, format));
  for (const std::string& notice : results.notices) tell(notice);
  const auto drawn = std::ranges::count_if(
      results.rows, [](const ShownRow& shown) { return shown.seconds().has_value(); });
  const int64_t not_ok = std::ssize(results.rows) - drawn;
  tell(fmt::format("Wrote {}: {}{}", request.picture, counted(drawn, "row"),
                   not_ok > 0 ? fmt::format(", leaving out {} not ok", not_ok) : ""));
  return ExitCode::done;
}

}  // namespace kb
