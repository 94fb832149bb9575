#include "analysis/report/html.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/utf8.h"

namespace kb {

std::string escaped(std::string_view text) {
  std::string markup;
  markup.reserve(text.size());
  for (const char c : as_utf8(text)) {
    if (c == '&' || c == '<' || c == '>' || c == '"' || c == '\'') {
      markup += fmt::format("&#{};", static_cast<int>(c));
    } else {
      markup += static_cast<unsigned char>(c) < ' ' && c != '\n' ? ' ' : c;
    }
  }
  return markup;
}

std::string element(std::string_view name, std::string_view content, std::string_view attributes) {
  return fmt::format("<{0}{1}{2}>{3}</{0}>", name, attributes.empty() ? "" : " ", attributes,
                     content);
}

void HtmlTable::add(std::vector<std::string> cells, std::string attributes) {
  rows_.push_back({std::move(cells), std::move(attributes)});
}

std::string HtmlTable::markup(std::string_view attributes) const {
  std::vector<std::pair<size_t, std::string>> shown;  // A column, and its cells' opening tag.
  std::string titles;
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (std::ranges::all_of(rows_, [&](const Row& row) { return row.cells[i].empty(); })) continue;
    const auto& [title, style, explanation] = columns_[i];
    shown.emplace_back(i, style.empty() ? "<td>" : fmt::format("<td class={}>", style));
    titles += element("th", escaped(title),
                      fmt::format(R"(class="{}" title="{}")", style, escaped(explanation)));
  }
  std::string body;
  for (const Row& row : rows_) {
    body.append(row.attributes.empty() ? "<tr" : "<tr ").append(row.attributes) += '>';
    for (const auto& [i, opening] : shown) {
      const std::string_view text = row.cells[i];
      const size_t end = text.find('\n');
      body.append(opening).append(escaped(text.substr(0, end)));
      if (end != std::string_view::npos) body += element("small", escaped(text.substr(end)));
      body += "</td>";
    }
    body += "</tr>\n";
  }
  const std::string head = element("thead", element("tr", titles));
  return element("div", element("table", head + element("tbody", body), attributes),
                 "class=scroll");
}

}  // namespace kb
