#include "support/table.h"

#include <algorithm>

#include "support/escape.h"

namespace kb {
namespace {

size_t width_of(const std::string& utf8) {
  return std::ranges::count_if(utf8, [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

void Table::add(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = printable_line(cell);
  rows_.push_back(std::move(cells));
}

std::string Table::text() const {
  std::vector<size_t> widths(columns_.size());
  std::vector<std::string> titles;
  for (size_t i = 0; i < columns_.size(); ++i) {
    for (const auto& row : rows_) widths[i] = std::max(widths[i], width_of(row[i]));
    titles.push_back(printable_line(columns_[i].title));
    if (widths[i] > 0) widths[i] = std::max(widths[i], width_of(titles[i]));
  }
  std::string text;
  const auto append = [&](const std::vector<std::string>& cells) {
    for (size_t i = 0; i < cells.size(); ++i) {
      if (widths[i] == 0) continue;
      const size_t padding = widths[i] - width_of(cells[i]);
      const size_t before = columns_[i].align == Align::right ? padding : 0;
      text.append(before, ' ').append(cells[i]).append(padding - before + 2, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  };
  if (!rows_.empty()) append(titles);
  for (const auto& row : rows_) append(row);
  return text;
}

}  // namespace kb
