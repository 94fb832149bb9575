#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "records/result_row.h"

// What makes two rows the same measurement: the problem's name, and the modes below.
namespace kb {

struct Mode {
  std::string_view column;
  std::string (*value)(const ResultRow&);  // Empty if the row does not say.
};
std::span<const Mode> identity_modes();

// It reads well in a message, and histories store it. `without` names modes to leave out.
std::string identity_of(const ResultRow& row, const std::vector<std::string>& without = {});

}  // namespace kb
