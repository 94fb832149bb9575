#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kb {

// Text as it must be written to stay text, in an element or in a quoted attribute.
std::string escaped(std::string_view text);

// `content` and `attributes` are markup already.
std::string element(std::string_view name, std::string_view content,
                    std::string_view attributes = "");

// A table of text. A column with nothing in it is left out. What follows a line break in a cell
// runs on below the row.
class HtmlTable {
 public:
  struct Column {
    std::string title;
    std::string style;  // A class in page.css: "number", "code" or "prose".
    std::string explanation;
  };

  explicit HtmlTable(std::vector<Column> columns) : columns_(std::move(columns)) {}
  void add(std::vector<std::string> cells, std::string attributes = "");
  size_t size() const { return rows_.size(); }
  std::string markup(std::string_view attributes = "") const;

 private:
  struct Row {
    std::vector<std::string> cells;
    std::string attributes;
  };
  std::vector<Column> columns_;
  std::vector<Row> rows_;
};

}  // namespace kb
