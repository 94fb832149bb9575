#include "support/csv.h"

#include <csv.h>

#include <algorithm>
#include <cmath>

#include "support/decimal_mark.h"
#include "support/escape.h"
#include "support/text.h"
#include "support/utf8.h"

namespace kb {
namespace {

constexpr int kMaxTitleLines = 100;
constexpr size_t kMaxHeaderBytes = 1 << 16;

// Also true behind apostrophes, so that adding one can be undone.
bool looks_like_formula(std::string_view text) {
  const size_t first = text.find_first_not_of("' \t\r\n");
  if (first == std::string_view::npos) return false;
  if (std::string_view("=+-@").find(text[first]) == std::string_view::npos) return false;
  const std::optional<double> number = parse_real(text);
  return !number || !std::isfinite(*number);
}

std::string column_key(std::string_view title) {
  return join(split(lower_case(title), " \t\r\n-_#"), "_");
}

// Takes one line off the front of `text`, with its line break.
std::string_view take_line(std::string_view& text) {
  constexpr size_t kStep = 1024;  // A file with only one kind of break is not searched to its end.
  size_t end = 0;
  for (size_t found = std::string_view::npos; found == std::string_view::npos;) {
    const std::string_view piece = text.substr(end, kStep);
    const size_t feed = piece.find('\n');
    found = std::min(feed, piece.substr(0, feed).find('\r'));
    end += std::min(found, piece.size());
    if (piece.empty()) break;
  }
  end += text.substr(end).starts_with("\r\n") ? 2 : 1;
  const std::string_view line = text.substr(0, end);
  text.remove_prefix(line.size());
  return line;
}

}  // namespace

std::string csv_cell(std::string_view text) {
  std::string cell = (looks_like_formula(text) ? "'" : "") + as_utf8(text);
  if (cell.find_first_of(",;\t\"\r\n") == std::string::npos && trim(cell) == cell) return cell;
  std::string quoted(2 * cell.size() + 2, '\0');
  quoted.resize(csv_write(quoted.data(), quoted.size(), cell.data(), cell.size()));
  return quoted;
}

std::string csv_line(const std::vector<std::string>& cells) {
  std::string line;
  for (size_t i = 0; i < cells.size(); ++i) {
    line.append(i > 0 ? "," : "").append(csv_cell(cells[i]));
  }
  return line + '\n';
}

std::optional<bool> parse_truth(std::string_view cell) {
  // As lower_case() leaves them, which changes only ASCII.
  constexpr std::pair<std::string_view, std::string_view> kWords[] = {
      {"true", "false"},       {"1", "0"},
      {"1.0", "0.0"},          {"yes", "no"},
      {"wahr", "falsch"},      {"ja", "nein"},
      {"vrai", "faux"},        {"oui", "non"},
      {"vero", "falso"},       {"verdadero", "falso"},
      {"verdadeiro", "falso"}, {"waar", "onwaar"},
      {"sant", "falskt"},      {"sand", "falsk"},
      {"sann", "usann"},       {"tosi", "epÄtosi"},
      {"prawda", "faŁsz"},     {"pravda", "nepravda"},
      {"igaz", "hamis"},       {"doĞru", "yanliŞ"},
      {"ИСТИНА", "ЛОЖЬ"}};
  const std::string word = lower_case(trim(cell));
  for (const auto& [yes, no] : kWords) {
    if (word == yes || word == no) return word == yes;
  }
  return std::nullopt;
}

// libcsv, fed a line at a time so that each row has its line number.
class CsvReader::Rows {
 public:
  Rows(std::string_view text, char separator, int64_t lines_before)
      : rest_(text), lines_read_(lines_before) {
    csv_init(&parser_, CSV_REPALL_NL);
    csv_set_delim(&parser_, separator);
    csv_set_blk_size(&parser_, 4096);
  }
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;
  ~Rows() { csv_free(&parser_); }

  bool next() {
    characters_.clear();
    ends_.assign(1, 0);
    line = lines_read_ + 1;
    has_line_break = false;
    if (rest_.empty()) return false;
    while (!has_line_break && !rest_.empty()) {
      const std::string_view piece = take_line(rest_);
      ++lines_read_;
      csv_parse(&parser_, piece.data(), piece.size(), add_cell, end_row, this);
    }
    if (!has_line_break) {
      csv_set_opts(&parser_, CSV_STRICT | CSV_STRICT_FINI);  // Only to learn of an open quote.
      has_open_quote = csv_fini(&parser_, add_cell, nullptr, this) != 0;
    }
    return true;
  }

  size_t size() const { return ends_.size() - 1; }
  std::string_view operator[](size_t i) const {
    if (i >= size()) return {};
    return std::string_view(characters_).substr(ends_[i], ends_[i + 1] - ends_[i]);
  }
  bool is_blank_from(size_t i) const {
    return i >= size() || trim(std::string_view(characters_).substr(ends_[i])).empty();
  }

  int64_t line = 0;
  bool has_line_break = false;
  bool has_open_quote = false;

  struct Header {
    std::vector<std::string> titles;
    std::vector<std::string> keys;
    std::vector<std::string> missing;
    char separator = ',';
    int64_t line = 0;
    std::string_view body;
  };

  // The first line that lacks the fewest of `required`, under any separator.
  static Header find_header(std::string_view text, const std::vector<std::string>& required) {
    Header best{.missing = required};
    for (int number = 1; number <= kMaxTitleLines && !text.empty(); ++number) {
      const std::string_view candidate = take_line(text).substr(0, kMaxHeaderBytes);
      for (const char separator : {',', ';', '\t', '|'}) {
        if (separator != ',' && candidate.find(separator) == std::string_view::npos) continue;
        Header header{.separator = separator, .line = number, .body = text};
        Rows cells(candidate, separator, 0);
        cells.next();
        for (size_t i = 0; i < cells.size(); ++i) {
          header.keys.push_back(column_key(header.titles.emplace_back(cells[i])));
        }
        for (const std::string& name : required) {
          if (!std::ranges::count(header.keys, column_key(name))) header.missing.push_back(name);
        }
        if (header.missing.empty()) return header;
        if (header.missing.size() < best.missing.size()) best = std::move(header);
      }
    }
    return best;
  }

 private:
  static void add_cell(void* cell, size_t size, void* self) {
    Rows& rows = *static_cast<Rows*>(self);
    if (size > 0) rows.characters_.append(static_cast<const char*>(cell), size);
    rows.ends_.push_back(rows.characters_.size());
  }
  static void end_row(int, void* self) { static_cast<Rows*>(self)->has_line_break = true; }

  csv_parser parser_{};
  std::string_view rest_;
  int64_t lines_read_;
  std::string characters_;
  std::vector<size_t> ends_;
};

CsvReader::CsvReader(std::string_view text, std::string file_name,
                     const std::vector<std::string>& required)
    : file_name_(std::move(file_name)) {
  text = utf8_text(text, file_name_);
  if (trim(text).empty()) throw Error("{} is empty", file_name_);
  Rows::Header found = Rows::find_header(text, required);
  if (found.line == 0) {
    throw Error("{} has no header row with the columns {}", file_name_, join(required, ", "));
  }
  if (!found.missing.empty()) {
    throw Error("{}, line {}: the header lacks the column{} {}", file_name_, found.line,
                found.missing.size() == 1 ? "" : "s", join(found.missing, ", "));
  }
  titles_ = std::move(found.titles);
  header_ = std::move(found.keys);
  while (!header_.empty() && header_.back().empty()) header_.pop_back();
  separator_ = found.separator;
  body_ = found.body;
  rows_ = std::make_unique<Rows>(body_, separator_, found.line);
}

CsvReader::~CsvReader() = default;

bool CsvReader::has_header(std::string_view text, const std::vector<std::string>& required) {
  return Rows::find_header(without_byte_order_mark(text), required).missing.empty();
}

CsvReader::Column CsvReader::column(std::initializer_list<std::string_view> names) const {
  for (const std::string_view name : names) {
    const std::string key = column_key(name);
    const auto copies = std::ranges::count(header_, key);
    if (copies > 1) throw Error("{} has {} columns named {}", file_name_, copies, name);
    if (copies == 1) return std::ranges::find(header_, key) - header_.begin();
  }
  return std::nullopt;
}

bool CsvReader::next() {
  Rows& row = *rows_;
  const auto repeats_header = [&] {
    for (size_t i = header_.size(); i-- > 0;) {
      if (row[i].size() < header_[i].size()) return false;
      if (column_key(without_byte_order_mark(row[i])) != header_[i]) return false;
    }
    return true;
  };
  while (row.next()) {
    if (row.has_open_quote) throw error("a quote is never closed; is the file cut short?");
    const bool is_short = row.size() < header_.size();
    if (row.is_blank_from(0) || (is_short && row[0].starts_with('#')) || repeats_header()) continue;
    if (is_short && !row.has_line_break) {
      throw error(fmt::format("the file is cut short: it ends after {} of this row's {} cells",
                              row.size(), header_.size()));
    }
    if (!row.is_blank_from(header_.size())) {
      throw error(fmt::format("{} cells under a header of {}; a cell that holds '{}' needs quotes",
                              row.size(), header_.size(), separator_));
    }
    return true;
  }
  return false;
}

std::string_view CsvReader::text(Column column) const {
  const std::string_view cell = column ? (*rows_)[*column] : std::string_view();
  return cell.substr(cell.starts_with('\'') && looks_like_formula(cell.substr(1)) ? 1 : 0);
}

std::optional<double> CsvReader::real(Column column) const {
  const std::string_view cell = trim(text(column));
  if (!column || cell.empty()) return std::nullopt;
  const bool point_may_group = separator_ != ',' && cell.size() > 4 && cell.end()[-4] == '.';
  const std::optional<double> plain = point_may_group ? std::nullopt : parse_real(cell);
  return plain ? *plain : spelled_number(*column, false);
}

std::optional<int64_t> CsvReader::integer(Column column) const {
  const std::string_view cell = trim(text(column));
  if (!column || cell.empty()) return std::nullopt;
  if (const std::optional<int64_t> plain = parse_integer(cell)) return plain;
  const double value = spelled_number(*column, true);
  if (value == std::floor(value) && std::abs(value) <= 0x1p53) return static_cast<int64_t>(value);
  throw error(fmt::format("{} is '{}', which is {}", titles_[*column], cell,
                          std::abs(value) > 0x1p53 ? "too large" : "not a whole number"));
}

double CsvReader::spelled_number(size_t column, bool whole) const {
  const std::string_view cell = trim(text(column));
  const std::optional<double> by_point = parse_with_mark(cell, '.');
  const std::optional<double> by_comma = parse_with_mark(cell, ',');
  if (!by_point && !by_comma) {
    throw error(fmt::format("{} is '{}', which is not a number", titles_[column], cell));
  }
  if (!by_point || !by_comma) return by_point ? *by_point : *by_comma;
  if (cell.find_first_of(".,") == std::string_view::npos) return *by_point;

  char mark = proven_decimal_mark(cell);
  if (mark == 0) mark = decimal_mark();
  if (mark == 0 && separator_ == ',' && cell.find('.') != std::string_view::npos) mark = '.';
  if (mark == 0 && whole && (!cell.ends_with("000") || lacks_decimals(column))) {
    return std::abs(*by_point) > std::abs(*by_comma) ? *by_point : *by_comma;
  }
  if (mark != 0) return mark == '.' ? *by_point : *by_comma;
  throw error(fmt::format("{} is '{}', which may mean {} or {}; write it without digit grouping",
                          titles_[column], cell, *by_point, *by_comma));
}

// From the first cell anywhere in the file that proves it.
char CsvReader::decimal_mark() const {
  if (decimal_mark_) return *decimal_mark_;
  for (Rows row(body_, separator_, 0); row.next();) {
    for (size_t i = 0; i < row.size(); ++i) {
      const char mark = proven_decimal_mark(row[i]);
      if (mark != 0 && parse_with_mark(row[i], mark)) return decimal_mark_.emplace(mark);
    }
  }
  return decimal_mark_.emplace('\0');
}

// A column shown to three decimals has them in every cell.
bool CsvReader::lacks_decimals(size_t column) const {
  if (std::ranges::count(columns_without_decimals_, column) > 0) return true;
  for (Rows row(body_, separator_, 0); row.next();) {
    const std::string_view cell = trim(row[column]);
    if (cell.ends_with(".000") || cell.ends_with(",000") || !parse_with_mark(cell, '.')) continue;
    columns_without_decimals_.push_back(column);
    return true;
  }
  return false;
}

int64_t CsvReader::line() const { return rows_->line; }

Error CsvReader::error(std::string_view cause) const {
  return Error("{}, line {}: {}", file_name_, line(), printable_line(cause));
}

}  // namespace kb
