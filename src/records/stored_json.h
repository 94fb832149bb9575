#pragma once

#include <nlohmann/json.hpp>

#include "support/error.h"
#include "support/files.h"

// For source files only: nlohmann's header is slow to compile.

namespace kb {

// Adding a key keeps this number, as readers ignore the keys that they do not know.
inline constexpr int kStoredFormat = 1;

inline void write_stored_json(const Path& path, nlohmann::json content) {
  content["format_version"] = kStoredFormat;
  replace_file(path, content.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n');
}

// What `convert` makes of the file's content. Throws Error for a damaged file or a later format.
auto read_stored_json(const Path& path, const auto& convert) {
  try {
    const std::string text = read_file(path);
    if (text.empty()) throw Error("{} is damaged: it is empty", path.string());
    const auto content = nlohmann::json::parse(text, [&](int depth, auto, const auto&) {
      constexpr int kDeepest = 32;  // Copying a value recurses.
      if (depth > kDeepest) throw Error("{} is damaged: it nests too deeply", path.string());
      return true;
    });
    if (const int format = content.at("format_version"); format > kStoredFormat) {
      throw Error("{} has format version {}, which needs a later kernel-bench", path.string(),
                  format);
    }
    return convert(content);
  } catch (const nlohmann::json::exception& failure) {
    throw Error("{} is damaged: {}", path.string(), failure.what());
  }
}

}  // namespace kb
