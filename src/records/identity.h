#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "problems/fields.h"
#include "records/result_row.h"

// What makes two rows the same measurement: the problem's name, and the modes below.
namespace kb {

struct Mode {
  std::string_view column;
  std::string (*value)(const ResultRow&);  // Empty if the row does not say.
};
std::span<const Mode> identity_modes();

// It reads well in a message, and histories store it. `without` names modes, and settings of the
// problem, to leave out.
std::string identity_of(const ResultRow& row, const std::vector<std::string>& without = {});

// Whether a list of columns such as `without` covers `column`.
bool covers_column(const std::vector<std::string>& columns, std::string_view column);

// The fields and modes that give two rows different identities.
std::vector<std::string> differing_columns(const ResultRow& one, const ResultRow& other);

// For people: the value of one of problem_settings(), cut short, or kDefaultLabel.
inline constexpr const char* kDefaultLabel = "default";
std::string setting_label(const ResultRow& row, const Field& setting);
// For people: "hot", "cold" or "cold weights".
std::string cache_label(const ResultRow& row);

}  // namespace kb
