#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/diff_text.h"
#include "problems/fields.h"
#include "records/stored_json.h"
#include "support/csv.h"
#include "support/text.h"

namespace kb {
namespace {

struct DiffField {
  std::string_view title;
  std::string value;  // Empty if unknown.
  bool is_text = true;
};

DiffField number_field(std::string_view title, std::optional<double> value) {
  const bool is_known = value && std::isfinite(*value);
  return {title, is_known ? fmt::format("{}", std::round(*value * 1e4) / 1e4 + 0.0) : "", false};
}

std::vector<DiffField> fields_of(const RowDiff& pair) {
  const ResultRow& row = pair.row();
  const std::optional<Change>& change = pair.change;
  const std::optional<double> unknown;
  const auto status = [](const ResultRow* side) {
    return std::string(side != nullptr ? name_of(side->status) : "");
  };
  const auto time = [&](const ResultRow* side) { return side ? side->microseconds() : unknown; };
  const bool has_interval = change && change->judged.error > 0;
  const std::optional<bool> code_changed = pair.code_changed();
  std::vector<DiffField> fields = {
      {"verdict", std::string(name_of(pair.verdict))},
      {"name", row.name()},
      {"tag", row.entry.tag},
      {"result_dtype", std::string(name_of(row.entry.problem.result()))},
      {"target", row.target},
      {"backend", row.backend},
      {"threads", row.threads ? std::to_string(*row.threads) : "", false},
      {"cache", row.cache},
      {"old_status", status(pair.old_row)},
      {"new_status", status(pair.new_row)},
      number_field("old_microseconds", time(pair.old_row)),
      number_field("new_microseconds", time(pair.new_row)),
      number_field("raw_change_percent", change ? change->raw.percent() : unknown),
      number_field("corrected_change_percent", change ? change->corrected_percent() : unknown),
      number_field("change_percent", change ? change->judged.percent() : unknown),
      number_field("change_low_percent", has_interval ? change->judged.low_percent() : unknown),
      number_field("change_high_percent", has_interval ? change->judged.high_percent() : unknown),
      {"code_changed",
       !code_changed   ? ""
       : *code_changed ? "true"
                       : "false",
       false},
      {"note", pair.new_row != nullptr ? row.note : ""},
  };
  for (const Field& setting : problem_settings()) {
    const std::string value = setting.text(row.entry.problem);
    fields.push_back({setting.key, value, !parse_real(value)});
  }
  return fields;
}

void append_json(std::string& text, const DiffField& field) {
  text.append("\"").append(field.title).append("\": ");
  text += field.value.empty() ? "null" : field.is_text ? json_string(field.value) : field.value;
}

}  // namespace

std::string diff_csv(const Diff& diff) {
  const ResultRow blank;
  std::vector<std::string> cells;
  for (const DiffField& field : fields_of({{&blank, &blank}})) cells.emplace_back(field.title);
  std::string text = csv_line(cells);
  for (const RowDiff& row : diff.rows) {
    for (const DiffField& field : fields_of(row)) {
      text.append(field.is_text ? csv_cell(field.value) : field.value).append(",");
    }
    text.back() = '\n';
  }
  return text;
}

// Written as it goes: a JSON tree of 100,000 rows takes longer to build than the whole diff.
std::string diff_json(const Diff& diff) {
  std::vector<std::string> counts;
  for (size_t i = 0; i < std::size(kVerdictNames); ++i) {
    counts.push_back(
        fmt::format("\"{}\": {}", kVerdictNames[i], diff.count(static_cast<Verdict>(i))));
  }
  std::vector<std::string> notices(diff.notices.size());
  std::ranges::transform(diff.notices, notices.begin(), json_string);

  const Estimate mean = diff.mean_change().value_or(Estimate{NAN});
  std::string text = "{\n  ";
  for (const DiffField& field :
       {number_field("format_version", kStoredFormat),
        {"verdict", std::string(name_of(diff.overall()))},
        number_field("threshold_percent", diff.threshold_percent),
        number_field("mean_change_percent", mean.percent()),
        number_field("mean_change_low_percent", mean.error > 0 ? mean.low_percent() : NAN),
        number_field("mean_change_high_percent", mean.error > 0 ? mean.high_percent() : NAN),
        {"counts", '{' + join(counts, ", ") + '}', false},
        {"notices", '[' + join(notices, ", ") + ']', false}}) {
    append_json(text, field);
    text += ",\n  ";
  }
  text += "\"rows\": [";
  for (const RowDiff& row : diff.rows) {
    text += &row == diff.rows.data() ? "\n    {" : ",\n    {";
    for (const DiffField& field : fields_of(row)) {
      if (text.back() != '{') text += ", ";
      append_json(text, field);
    }
    text += '}';
  }
  return text += "\n  ]\n}\n";
}

}  // namespace kb
