#pragma once

#include <span>
#include <string>
#include <string_view>

#include "problems/problem.h"

// The one table of a problem's fields. Names, identities, columns of CSV files, keys of sets and
// sweeps, options and the worker protocol all follow from it.
namespace kb {

struct Field {
  std::string_view key;
  std::string (*text)(const Problem&);
  // Takes what text() gives, or what users type. Throws Error. Fields are set in the table's order,
  // since a leading dimension depends on the sizes and the layout.
  void (*parse)(std::string_view text, Problem&);
  std::string (*suffix)(const Problem&);  // Of the name. A setting at its default has none.
  const char* feature = nullptr;          // What a backend must know if there is a suffix.
  const char* syntax = nullptr;           // Of a setting's option: "X", or its values, as "a|b".
  const char* help = nullptr;
};

std::span<const Field> problem_fields();
// The fields beyond the plain product, which end the table: those that have a feature.
std::span<const Field> problem_settings();
const Field& field_named(std::string_view key);
const Field* find_setting(std::string_view key);  // Null if there is none.

// Beyond these, results overflow, or one term is lost in the rounding of the other.
inline constexpr double kLeastFactor = 1e-6;
inline constexpr double kMostFactor = 1e6;
bool is_valid_factor(double alpha_or_beta);

std::string operand_dtype_names();  // "f16, bf16, ...", for messages.

}  // namespace kb
