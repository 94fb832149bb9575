#include "analysis/diff_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "records/identity.h"
#include "support/escape.h"
#include "support/table.h"
#include "support/text.h"

namespace kb {
namespace {

using Cells = std::vector<std::string>;

const std::vector<Table::Column>& shown_columns() {
  using enum Table::Align;
  static const std::vector<Table::Column> columns = {
      {"verdict"},      {"problem"},    {"backend"},    {"mode"},
      {"old", right},   {"new", right}, {"raw", right}, {"corrected", right},
      {"95% interval"}, {"code"},       {"note"}};
  return columns;
}

// "old -> new" where the two rows differ in it.
std::string across_pair(const RowDiff& row, const auto& value) {
  std::string after = value(row.row());
  std::string before = row.old_row != nullptr ? value(*row.old_row) : "";
  if (before.empty() || before == after) return after;
  return after.empty() ? before : before + " -> " + after;
}

// The modes that are not the usual ones, and the settings that the two rows differ in.
std::string mode_of(const RowDiff& pair) {
  Cells words = {across_pair(pair, [](const ResultRow& row) { return row.target; }),
                 across_pair(pair,
                             [](const ResultRow& row) {
                               return row.threads ? counted(*row.threads, "thread") : "";
                             }),
                 across_pair(pair, [](const ResultRow& row) { return cache_label(row); }),
                 across_pair(pair, [](const ResultRow& row) {
                   return fmt::format("{} result", name_of(row.entry.problem.result()));
                 })};
  const std::string usual_result =
      fmt::format("{} result", name_of(pair.row().entry.problem.b.format.type));
  std::erase_if(words, [&](const std::string& word) {
    return word.empty() || word == "host_cpu" || word == "hot" || word == usual_result;
  });
  for (const Field& setting : problem_settings()) {
    const auto value = [&](const ResultRow& row) { return setting_label(row, setting); };
    if (pair.old_row == nullptr || value(*pair.old_row) == value(pair.row())) continue;
    words.push_back(fmt::format("{} {}", setting.key, across_pair(pair, value)));
  }
  return join(words, ", ");
}

std::string shown_time(const ResultRow* row) {
  if (row == nullptr) return "";
  if (row->status != Status::ok) return std::string(name_of(row->status));
  return format_duration(1e-6 * row->microseconds().value_or(0));
}

Cells shown_cells(const RowDiff& row) {
  const auto percent = [](double value) { return fmt::format("{:+.1f}%", value); };
  const std::optional<Change>& change = row.change;
  const std::optional<bool> code_changed = row.code_changed();
  const bool has_interval = change && change->judged.error > 0;
  return {
      std::string(name_of(row.verdict)),
      row.row().name(),
      across_pair(row, [](const ResultRow& side) { return side.backend; }),
      mode_of(row),
      shown_time(row.old_row),
      shown_time(row.new_row),
      change ? percent(change->raw.percent()) : "",
      change && change->corrected_percent() ? percent(change->judged.percent()) : "",
      has_interval ? fmt::format("{:+.1f}% to {:+.1f}%", change->judged.low_percent(),
                                 change->judged.high_percent())
                   : "",
      !code_changed   ? ""
      : *code_changed ? "changed"
                      : "same",
      row.new_row != nullptr && row.new_row->status != Status::ok ? row.new_row->note : "",
  };
}

}  // namespace

std::string diff_summary(const Diff& diff) {
  Cells counts;
  for (size_t i = 0; i < std::size(kVerdictNames); ++i) {
    const int64_t count = diff.count(static_cast<Verdict>(i));
    if (count > 0) counts.push_back(fmt::format("{} {}", count, kVerdictNames[i]));
  }
  constexpr size_t kMostNamed = 3;
  Cells slower;
  for (const RowDiff& row : diff.rows) {
    if (row.verdict != Verdict::slower || !row.change || slower.size() > kMostNamed) continue;
    slower.push_back(
        slower.size() == kMostNamed
            ? fmt::format("and {} more", diff.count(Verdict::slower) - kMostNamed)
            : fmt::format("{} {:+.1f}%", row.row().name(), row.change->judged.percent()));
  }
  const std::optional<Estimate> mean = diff.mean_change();
  return fmt::format(
      "Overall: {} ({}). {}Threshold {}%{}.", name_of(diff.overall()), join(counts, ", "),
      slower.empty() ? "" : "Slower: " + join(slower, ", ") + ". ", diff.threshold_percent,
      mean ? "; geometric mean change in time of all rows " + change_text(*mean) : "");
}

std::string diff_table(const Diff& diff) {
  Table table(shown_columns());
  for (const RowDiff& row : diff.rows) table.add(shown_cells(row));
  std::string text = table.text() + '\n';
  for (const std::string& notice : diff.notices) text += printable_line(notice) + '\n';
  return text + diff_summary(diff) + '\n';
}

std::string diff_markdown(const Diff& diff) {
  const std::vector<Table::Column>& columns = shown_columns();
  std::vector<Cells> lines(2);
  for (const Table::Column& column : columns) {
    lines[0].push_back(column.title);
    lines[1].emplace_back(column.align == Table::Align::right ? "---:" : "---");
  }
  std::vector<bool> is_used(columns.size());
  for (const RowDiff& row : diff.rows) {
    const Cells& cells = lines.emplace_back(shown_cells(row));
    for (size_t i = 0; i < cells.size(); ++i) is_used[i] = is_used[i] || !cells[i].empty();
  }
  std::string text = fmt::format("**{}**\n\n", markdown_text(diff_summary(diff)));
  for (const std::string& notice : diff.notices) text += markdown_text(notice) + "\n\n";
  for (const Cells& cells : lines) {
    for (size_t i = 0; i < cells.size(); ++i) {
      if (is_used[i]) text.append("| ").append(markdown_text(cells[i])).append(" ");
    }
    text += "|\n";
  }
  return text;
}

}  // namespace kb
