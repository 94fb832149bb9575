#include "analysis/report/report.h"

#include <algorithm>
#include <set>

#include "analysis/report/charts.h"
#include "analysis/report/gnuplot.h"
#include "analysis/report/html.h"
#include "analysis/report/tables.h"
#include "analysis/report/verdicts.h"
#include "support/embedded.h"
#include "support/error.h"
#include "support/text.h"

namespace kb {

std::span<const EmbeddedFile> page_assets();  // page.css, page.js

namespace {

struct Section {
  std::string id;
  std::string title;
  std::string explanation;
  std::string markup;  // Stands above the charts.
  std::vector<Chart> charts;
  std::vector<std::string> captions;  // Markup for each chart, if any.
};

const Trend::Point* last_change(const Trend& trend) {
  const auto found =
      std::find_if(trend.points.rbegin(), trend.points.rend(),
                   [](const Trend::Point& point) { return point.change_percent.has_value(); });
  return found == trend.points.rend() ? nullptr : &*found;
}

std::string trend_caption(const Timeline& timeline, const Trend& trend) {
  const Trend::Point& latest = trend.points.back();
  const size_t details = std::min(trend.identity.find(" ("), trend.identity.size());
  std::string state = element("span", "steady");
  if (is_failure(latest.row->status)) {
    state = element("span", fmt::format("× {} in its latest run", name_of(latest.row->status)),
                    "class=failed");
  } else if (const auto& replaced = timeline.runs.back().record.replaced;
             replaced.contains(trend.identity)) {
    state = element("span",
                    escaped("replaced by a new default in run " + replaced.at(trend.identity).run));
  } else if (const Trend::Point* const change = last_change(trend)) {
    const double percent = change->change_percent.value_or(0);
    state = element("span",
                    escaped(fmt::format("{} {:+.1f}% since {}", percent > 0 ? "▲" : "▼", percent,
                                        run_label(timeline.runs[change->run]))),
                    percent > 0 ? "class=slower" : "class=faster");
  }
  const std::string_view rest =
      std::string_view(trend.identity).substr(std::min(details + 2, trend.identity.size()));
  return element("code", escaped(trend.identity.substr(0, details))) + ' ' +
         element("small", escaped(rest.substr(0, rest.size() - 1))) + ' ' + state;
}

// Failing rows come first, then those that changed last.
Section trend_section(const Results& results) {
  Section section{
      "trends", "Trends",
      "Median time in each run; lower is better. The band is the 95% interval. ▲ marks a slowdown "
      "and ▼ a speed-up, both without the machine's drift, and × a failure.",
      changes_table(results)};
  std::vector<std::pair<const Timeline*, const Trend*>> order;
  for (const Timeline& timeline : results.timelines) {
    for (const Trend& trend : timeline.trends) {
      const bool was_measured = std::ranges::any_of(trend.points, [](const Trend::Point& point) {
        return point.row->status != Status::unsupported;
      });
      if (was_measured && (timeline.is_history || trend.points.size() > 1)) {
        order.emplace_back(&timeline, &trend);
      }
    }
  }
  std::ranges::stable_sort(order, std::greater(), [](const auto& pair) {
    const Trend::Point* const change = last_change(*pair.second);
    return std::tuple(is_failure(pair.second->points.back().row->status), change ? change->run : 0,
                      change ? change->change_percent.value_or(0) : 0);
  });
  for (const auto& [timeline, trend] : order) {
    section.charts.push_back(trend_chart(*timeline, *trend));
    section.captions.push_back(trend_caption(*timeline, *trend));
  }
  return section;
}

// Moves the charts into the markup. Without gnuplot the tables are still worth having.
void draw_charts(std::vector<Section>& sections, std::vector<std::string>& notices) {
  std::vector<Chart> charts;
  for (Section& section : sections) std::ranges::move(section.charts, std::back_inserter(charts));
  if (charts.empty()) return;
  std::vector<std::string> pictures;
  try {
    pictures = draw_inline(charts);
  } catch (const Error& failure) {
    notices.push_back(fmt::format("the report has no charts: {}", failure.what()));
    return;
  }
  constexpr size_t kTrendsShownAtFirst = 24;
  auto picture = pictures.begin();
  for (Section& section : sections) {
    if (section.charts.empty()) continue;
    const bool has_captions = !section.captions.empty();
    section.markup +=
        has_captions ? "<div class='charts long' id=trend-charts>" : "<div class=charts>";
    for (size_t i = 0; i < section.charts.size(); ++i) {
      const std::string caption = has_captions ? element("figcaption", section.captions[i]) : "";
      section.markup += element("figure", caption + std::move(*picture++),
                                has_captions && i >= kTrendsShownAtFirst ? "hidden" : "");
    }
    section.markup += "</div>";
  }
}

std::string headline(const Results& results) {
  std::set<std::string> platforms;
  for (const Platform& platform : results.platforms) platforms.insert(platform.name);
  platforms.erase("");
  std::vector<std::string> facts = {counted(std::ssize(results.rows), "row")};
  facts.insert(facts.end(), platforms.begin(), platforms.end());
  for (const Timeline& timeline : results.timelines) {
    const std::string last = run_label(timeline.runs.back());
    if (timeline.runs.size() > 1 && (timeline.is_history || !timeline.trends.empty())) {
      facts.push_back(fmt::format("{} from {} to {}", counted(std::ssize(timeline.runs), "run"),
                                  run_label(timeline.runs.front()), last));
    } else if (timeline.runs.size() == 1 && last != timeline.runs[0].name) {
      facts.push_back(last + " UTC");
    }
  }
  std::string markup = element("p", escaped(join(facts, " · ")));
  const auto failures = std::ranges::count_if(
      results.rows, [](const ShownRow& shown) { return is_failure(shown.row->status); });
  if (failures > 0) {
    markup += element("p", element("a", counted(failures, "row") + " failed", "href=#all-rows"),
                      "class=alert");
  }
  return markup;
}

std::string default_title(const std::vector<Path>& inputs) {
  const Path first = std::filesystem::absolute(inputs[0]).lexically_normal();
  const std::string name = (first.has_filename() ? first : first.parent_path()).filename();
  return inputs.size() == 1 ? name : fmt::format("{} and {} more", name, inputs.size() - 1);
}

}  // namespace

std::vector<std::string> write_report(const ReportRequest& request) {
  const Results results(request.inputs, request.max_runs);
  std::vector<std::string> notices = results.notices;
  std::vector<Section> sections = {{"verdict", "Verdict", "", sweep_verdicts(results)},
                                   {"summary", "Summary", "", summary_table(results)}};
  sections.push_back(trend_section(results));
  sections.push_back(
      {"roofline", "Roofline",
       "The roof is what the machine's measured arithmetic and memory allow. A problem "
       "that stays in cache may rise above it, up to the dashed line.",
       "", roofline_charts(results)});
  sections.push_back({"throughput", "Throughput",
                      "Operations a second, from the median time of a call. Rest the pointer on a "
                      "point of any chart to see its problem.",
                      "", throughput_charts(results)});
  sections.push_back({"speed-ups", "Speed-ups",
                      "Each backend took turns with the baseline. The verdicts are among the rows.",
                      "", speedup_charts(results)});
  sections.push_back({"all-rows", "Rows", "", rows_table(results)});
  sections.push_back({"provenance", "Provenance", "", provenance_list(results)});
  draw_charts(sections, notices);

  const std::string title =
      escaped(request.title.empty() ? default_title(request.inputs) : request.title);
  std::string header = element("h1", title) + headline(results);
  for (const std::string& notice : notices) header += element("p", escaped(notice), "class=notice");
  std::erase_if(sections, [](const Section& section) { return section.markup.empty(); });
  std::string links;
  for (const Section& section : sections) {
    links += element("a", section.title, "href=#" + section.id);
  }

  std::string page = fmt::format(
      R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{} · kernel-bench</title>
<style>{}</style>
<noscript><style>tr[hidden] {{ display: table-row; }} figure[hidden] {{ display: block; }}</style></noscript>
</head><body><header>{}</header><nav>{}</nav><main>
)",
      title, page_assets()[0].text, header, links);
  for (const Section& section : sections) {
    const bool is_narrow = section.charts.size() == 1 && section.captions.empty();
    page += fmt::format("<section id={}{}><h2>{}</h2>", section.id,
                        is_narrow ? " class=narrow" : "", section.title);
    if (!section.explanation.empty()) page += element("p", escaped(section.explanation));
    page.append(section.markup) += "</section>\n";
  }
  page += fmt::format("</main><script>{}</script></body></html>\n", page_assets()[1].text);
  replace_file(request.page, page);
  return notices;
}

}  // namespace kb
