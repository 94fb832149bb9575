#pragma once

#include <cstdint>
#include <vector>

#include "problems/problem_set.h"
#include "problems/settings.h"
#include "support/files.h"

namespace kb {

struct ImportOptions {
  std::vector<int64_t> tokens;     // For a model's configuration.
  bool column_major = false;       // For a CSV table.
  bool dtype_is_replaced = false;  // By --dtype, so that types we lack are no reason to skip.
  Settings settings;               // Likewise, of the options.

  bool replaces(std::string_view setting) const { return !settings[setting].empty(); }
};

enum class ImportFormat { toml_set, model_config, log, csv, rocm_results, benchdnn, shape_list };

struct Imported {
  ProblemSet set;
  ImportFormat format;
};

// Recognises the format by content, and reads `file` once, so that it may be a pipe; "-" is
// stdin. The notices say what was taken, skipped and approximated. Throws Error.
Imported import_problems(const Path& file, const ImportOptions& options);

}  // namespace kb
