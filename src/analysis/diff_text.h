#pragma once

#include <string>

#include "analysis/diff.h"

namespace kb {

// For people: the rows, the notices and a summary.
std::string diff_table(const Diff& diff);
std::string diff_markdown(const Diff& diff);
std::string diff_summary(const Diff& diff);  // "Overall: slower. 1 slower, 9 same. ..."

// For programs: the same fields whatever the rows. CSV has no place for notices.
std::string diff_csv(const Diff& diff);
std::string diff_json(const Diff& diff);

}  // namespace kb
