#include "records/result_csv.h"

#include <algorithm>

#include "records/columns.h"
#include "records/result_types.h"
#include "support/escape.h"
#include "support/text.h"

namespace kb {
namespace {

constexpr size_t kMaxResultRows = 2'000'000;
constexpr uintmax_t kMaxResultBytes = uintmax_t{1} << 30;

void check_row(const ResultRow& row, const CsvReader& reader) {
  try {
    row.entry.problem.validate();
  } catch (const Error& error) {
    throw reader.error(error.what());
  }
  if (row.status == Status::ok && row.mean_microseconds.value_or(0) <= 0) {
    throw reader.error("the row is ok, but mean_microseconds holds no time");
  }
}

}  // namespace

std::string result_header() {
  std::vector<std::string> titles;
  for (const ResultColumn& column : result_columns()) titles.emplace_back(column.title);
  return csv_line(titles);
}

std::string result_line(const ResultRow& row) {
  std::vector<std::string> cells;
  cells.reserve(result_columns().size());
  for (const ResultColumn& column : result_columns()) {
    // One line a row suits grep and awk, and shows where an interrupted file can be cut.
    cells.push_back(single_line(column.write(row)));
  }
  return csv_line(cells);
}

std::string result_text(std::span<const ResultRow> rows) {
  std::string text = result_header();
  for (const ResultRow& row : rows) text += result_line(row);
  return text;
}

void write_results(const Path& path, std::span<const ResultRow> rows) {
  replace_file(path, result_text(rows));
}

std::vector<ResultRow> parse_results(std::string_view text, const std::string& file_name) {
  CsvReader reader(text, file_name, {"M", "N", "K", "dtype", "tA", "tB", "mean_microseconds"});
  std::vector<std::pair<ResultColumn::Cell, decltype(ResultColumn::read)>> cells;
  for (const ResultColumn& column : result_columns()) {
    const CsvReader::Column place = reader.column(column.title);
    if (place && column.read) cells.push_back({{reader, place, column.title}, column.read});
  }
  const bool has_result_types = reader.column("result_dtype").has_value();
  const CsvReader::Column intensity = reader.column("arithmetic_intensity");
  std::vector<std::optional<double>> intensities;
  std::vector<ResultRow> rows;
  rows.reserve(std::min<size_t>(std::ranges::count(text, '\n'), kMaxResultRows));
  while (reader.next()) {
    if (rows.size() == kMaxResultRows) {
      throw reader.error(fmt::format("more than the limit of {} rows", kMaxResultRows));
    }
    ResultRow& row = rows.emplace_back();
    row.index = std::ssize(rows) - 1;
    for (const auto& [cell, read] : cells) read(cell, row);
    if (row.status != Status::ok) row.mean_microseconds.reset();
    check_row(row, reader);
    if (!has_result_types) intensities.push_back(reader.real(intensity));
  }
  if (!has_result_types) {
    infer_result_types(rows, intensities, file_name.ends_with("_raw_accumulators.csv"));
  }
  return rows;
}

std::vector<ResultRow> read_results(const Path& path) {
  std::error_code no_size;
  if (std::filesystem::file_size(path, no_size) > kMaxResultBytes && !no_size) {
    throw Error("{} is larger than the limit of 1 GiB for a result file", path.string());
  }
  return parse_results(read_file(path), path.string());
}

}  // namespace kb
