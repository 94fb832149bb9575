#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "program.h"
#include "records/result_csv.h"
#include "support/error.h"

namespace kb {

// An ok i8 cube of this size, known to within 1%.
inline ResultRow sample_row(int64_t size, double microseconds = 100) {
  const Problem cube{.m = size, .n = size, .k = size, .b = {.transposed = true}};
  return {.entry = {cube.in_dtype(Dtype::i8), "square"},
          .code_hash = std::string(32, 'a'),
          .target = "host_cpu",
          .backend = "native",
          .threads = 2,
          .cache = "hot",
          .host = "0123abcd",
          .mean_microseconds = microseconds,
          .median_microseconds = microseconds,
          .processes = 6,
          .noise_percent = 1};
}

inline ResultRow with_status(ResultRow row, Status status) {
  row.status = status;
  return row;
}

inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

// The message of the Error that `action` throws.
std::string error_from(const auto& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace kb
