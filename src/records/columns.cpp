#include "records/columns.h"

#include <algorithm>
#include <cmath>

#include "problems/fields.h"
#include "problems/iree_results.h"
#include "support/text.h"

namespace kb {
namespace {

using Cell = ResultColumn::Cell;
using Row = ResultRow;

std::string_view word_in(const Cell& cell) { return trim(cell.reader.text(cell.column)); }

Error unexpected(const Cell& cell, std::string_view expected) {
  return cell.reader.error(
      fmt::format("{} is '{}', but must be {}", cell.title, word_in(cell), expected));
}

// The field that a chain of member pointers leads to.
template <auto... path>
auto& field(auto& row) {
  return (row.*....*path);
}

template <auto... path>
ResultColumn text(std::string_view title) {
  return {title, [](const Row& row) { return field<path...>(row); },
          [](const Cell& cell, Row& row) { field<path...>(row) = word_in(cell); }};
}

template <auto... path>
ResultColumn keyword(std::string_view title) {
  return {title, text<path...>(title).write,
          [](const Cell& cell, Row& row) { field<path...>(row) = lower_case(word_in(cell)); }};
}

template <auto... path>
ResultColumn integer(std::string_view title) {
  return {title,
          [](const Row& row) {
            const std::optional<int64_t> value = field<path...>(row);
            return value ? std::to_string(*value) : "";
          },
          [](const Cell& cell, Row& row) {
            if (const auto value = cell.reader.integer(cell.column)) field<path...>(row) = *value;
          }};
}

template <int count>
std::string decimals(double value) {
  return fmt::format("{:.{}f}", value, count);
}

template <int count>
std::string digits(double value) {
  return fmt::format("{:.{}g}", value, count);
}

// Four decimals or four significant digits, whichever shows more.
std::string rate(double value) {
  const int needed = value > 0 ? 3 - static_cast<int>(std::floor(std::log10(value))) : 0;
  return fmt::format("{:.{}f}", value, std::max(4, needed));
}

template <auto member, std::string (*format)(double)>
ResultColumn real(std::string_view title) {
  return {title,
          [](const Row& row) {
            const std::optional<double>& value = row.*member;
            return value && std::isfinite(*value) ? format(*value) : "";
          },
          [](const Cell& cell, Row& row) {
            const std::optional<double> value = cell.reader.real(cell.column);
            if (value && *value < 0) throw unexpected(cell, "0 or more");
            if (value && std::isfinite(*value)) row.*member = value;
          }};
}

// Rounded as it is written, so that the rates in a file follow from the time in that file.
std::optional<double> as_written(const Row& row, std::optional<double> microseconds) {
  if (row.status != Status::ok || !microseconds) return std::nullopt;
  return std::max(1.0, std::round(*microseconds * 1e4)) / 1e4;
}

std::string write_time(const Row& row) {
  const std::optional<double> time = as_written(row, row.mean_microseconds);
  return time ? decimals<4>(*time) : "nan";
}

std::string write_tflops(const Row& row) {
  const std::optional<double> time = as_written(row, row.mean_microseconds);
  return time ? rate(row.entry.problem.operations() / *time / 1e6) : "nan";
}

std::string write_bandwidth(const Row& row) {
  const std::optional<double> time = as_written(row, row.microseconds());
  return time ? rate(static_cast<double>(row.entry.problem.bytes()) / *time / 1e3) : "";
}

std::string write_intensity(const Row& row) {
  return decimals<4>(row.entry.problem.arithmetic_intensity());
}

void read_name(const Cell& cell, Row& row) {
  if (dynamic_size_in(word_in(cell))) row.dynamic_name = word_in(cell);
}

// Only the sizes, the dtype and the layout cannot be left empty.
ResultColumn problem_column(std::string_view key, bool is_required = false) {
  const Field& described = field_named(key);
  const bool is_number = parse_real(described.text(Problem())).has_value();
  return {key, [&](const Row& row) { return described.text(row.entry.problem); },
          [&, is_required, is_number](const Cell& cell, Row& row) {
            if (word_in(cell).empty() && !is_required) return;
            std::string text(word_in(cell));
            // A spreadsheet may have spelled it anew. +N is padding.
            if (is_number && !text.starts_with('+')) {
              text = fmt::format("{}", cell.reader.real(cell.column).value());
            }
            try {
              described.parse(text, row.entry.problem);
            } catch (const Error& error) {
              throw cell.reader.error(error.what());
            }
          }};
}

// iree-kernel-benchmark writes a dynamic size as a huge negative number.
ResultColumn size(std::string_view key, int64_t Problem::*member) {
  return {key, problem_column(key).write, [member](const Cell& cell, Row& row) {
            const std::optional<int64_t> value =
                !row.dynamic_name.empty() && word_in(cell).starts_with('-')
                    ? dynamic_size_in(row.dynamic_name)
                    : cell.reader.integer(cell.column);
            if (!value) throw unexpected(cell, "a size");
            row.entry.problem.*member = *value;
          }};
}

void read_ok(const Cell& cell, Row& row) {
  const std::optional<bool> is_ok = parse_truth(word_in(cell));
  if (!is_ok) throw unexpected(cell, "True or False");
  if (!*is_ok) row.status = Status::error;
}

void read_status(const Cell& cell, Row& row) {
  if (word_in(cell).empty()) return;
  const auto* const name = std::ranges::find(kStatusNames, lower_case(word_in(cell)));
  if (name == std::end(kStatusNames)) {
    throw unexpected(cell, "ok, wrong, crashed, timeout, unsupported or error");
  }
  const auto status = static_cast<Status>(name - std::begin(kStatusNames));
  if (status != Status::ok) row.status = status;  // Either column can fail a row.
}

void read_verdict(const Cell& cell, Row& row) {
  if (word_in(cell).empty()) return;
  row.verdict = find_verdict(lower_case(word_in(cell)));
  if (!row.verdict) throw unexpected(cell, "faster, slower, same or inconclusive");
}

std::vector<ResultColumn> make_columns() {
  std::vector<ResultColumn> columns = {
      integer<&Row::index>("index"),
      text<&Row::entry, &Entry::tag>("tag"),
      {"name", [](const Row& row) { return row.name(); }, read_name},
      keyword<&Row::code_hash>("vmfb_hash"),
      size("M", &Problem::m),
      size("N", &Problem::n),
      size("K", &Problem::k),
      problem_column("dtype", true),
      problem_column("tA", true),
      problem_column("tB", true),
      {"mean_microseconds", write_time, real<&Row::mean_microseconds, decimals<4>>("").read},
      {"arithmetic_intensity", write_intensity, nullptr},
      {"tflops", write_tflops, nullptr},
      {"ok",
       [](const Row& row) -> std::string { return row.status == Status::ok ? "True" : "False"; },
       read_ok},

      keyword<&Row::target>("target"),
      text<&Row::backend>("backend"),
      text<&Row::kernel>("kernel"),
      problem_column("result_dtype"),
      integer<&Row::entry, &Entry::problem, &Problem::batch>("batch"),
      problem_column("epilogue"),
      integer<&Row::entry, &Entry::count>("count"),
      integer<&Row::threads>("threads"),
      keyword<&Row::cache>("cache"),
      integer<&Row::pool_bytes>("pool_bytes"),
      {"status", [](const Row& row) { return std::string(name_of(row.status)); }, read_status},
      real<&Row::median_microseconds, decimals<4>>("median_microseconds"),
      real<&Row::min_microseconds, decimals<4>>("min_microseconds"),
      integer<&Row::samples>("samples"),
      integer<&Row::processes>("processes"),
      real<&Row::noise_percent, rate>("noise_percent"),
      {"gb_per_second", write_bandwidth, nullptr},
      real<&Row::roofline_percent, decimals<2>>("roofline_percent"),
      real<&Row::rms_error, digits<4>>("rms_error"),
      real<&Row::speedup, rate>("speedup"),
      real<&Row::speedup_low, rate>("speedup_low"),
      real<&Row::speedup_high, rate>("speedup_high"),
      text<&Row::control>("control"),
      real<&Row::control_ratio, digits<7>>("control_ratio"),
      real<&Row::control_noise_percent, rate>("control_noise_percent"),
      real<&Row::core_latency_nanoseconds, decimals<0>>("core_latency_nanoseconds"),
      text<&Row::host>("host"),
      {"verdict",
       [](const Row& row) { return std::string(row.verdict ? name_of(*row.verdict) : ""); },
       read_verdict},
      real<&Row::tail_microseconds, decimals<4>>("tail_microseconds"),
      integer<&Row::quiet_samples>("quiet_samples"),
      real<&Row::disturbed_percent, decimals<1>>("disturbed_percent"),
      real<&Row::cycles, decimals<2>>("cycles"),
      real<&Row::cycles_noise_percent, rate>("cycles_noise_percent"),
      real<&Row::issue_width, decimals<2>>("issue_width"),
  };
  for (const Field& setting : problem_settings()) columns.push_back(problem_column(setting.key));
  columns.push_back(
      text<&Row::note>("note"));  // Last, so that a cut in the last cell changes no number.
  return columns;
}

}  // namespace

std::span<const ResultColumn> result_columns() {
  static const std::vector<ResultColumn> columns = make_columns();
  return columns;
}

}  // namespace kb
