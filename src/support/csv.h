#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.h"

namespace kb {

// One cell as it is written: in UTF-8, quoted where RFC 4180 asks for it, and behind an apostrophe
// where a spreadsheet would take it for a formula. CsvReader gives the original back.
std::string csv_cell(std::string_view text);
std::string csv_line(const std::vector<std::string>& cells);  // Ends with a line break.

// True, yes or 1, or their opposite; also in the language of the spreadsheet that saved it.
std::optional<bool> parse_truth(std::string_view cell);

// Reads a table row by row, as people and spreadsheets save it: separated by commas, semicolons
// or tabs, below title rows, among blank rows, with decimal commas. Every failure is an Error
// that names the file and the line.
class CsvReader {
 public:
  using Column = std::optional<size_t>;  // A column that the file lacks has only empty cells.

  // The header is the first row that holds all of `required`. `text` must outlive the reader.
  CsvReader(std::string_view text, std::string file_name, const std::vector<std::string>& required);
  ~CsvReader();
  static bool has_header(std::string_view text, const std::vector<std::string>& required);

  // By the first of `names` that the header holds, in any letter case.
  Column column(std::initializer_list<std::string_view> names) const;
  Column column(std::string_view name) const { return column({name}); }
  const std::vector<std::string>& header() const { return header_; }  // In lower case.

  // Moves to the next row that is not blank, a comment or the header again; false at the end.
  // Throws if the file ends in the middle of the row.
  bool next();

  // Cells of the current row; a view is good until next(). An empty cell is no number.
  std::string_view text(Column column) const;
  std::optional<double> real(Column column) const;
  std::optional<int64_t> integer(Column column) const;

  int64_t line() const;
  Error error(std::string_view cause) const;  // "FILE, line N: cause"

 private:
  class Rows;
  double spelled_number(size_t column, bool whole) const;
  char decimal_mark() const;
  bool lacks_decimals(size_t column) const;

  std::string file_name_;
  std::string_view body_;
  char separator_ = ',';
  std::vector<std::string> titles_;  // As written, for messages.
  std::vector<std::string> header_;
  std::unique_ptr<Rows> rows_;
  mutable std::optional<char> decimal_mark_;  // 0 if no cell shows it.
  mutable std::vector<size_t> columns_without_decimals_;
};

}  // namespace kb
