#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "records/identity.h"
#include "support/files.h"

namespace kb {

// Both are one line, and end with a line break.
std::string result_header();
std::string result_line(const ResultRow& row);
std::string result_text(std::span<const ResultRow> rows);  // With the header.
void write_results(const Path& path, std::span<const ResultRow> rows);

// Reads our files and iree-kernel-benchmark's, also after a trip through a spreadsheet.
// Throws Error with the line and the cause.
std::vector<ResultRow> read_results(const Path& path);
std::vector<ResultRow> parse_results(std::string_view text, const std::string& file_name);

}  // namespace kb
