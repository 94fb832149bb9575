#include "records/stored_json.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/error.h"

namespace kb {
namespace {

std::string json_text(const nlohmann::json& json) {
  return json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

void write_stored_json(const Path& path, nlohmann::json content) {
  content["format_version"] = kStoredFormat;
  replace_file(path, json_text(content) + '\n');
}

void read_stored_json(const Path& path,
                      const std::function<void(const nlohmann::json&)>& take) try {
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
  take(content);
} catch (const nlohmann::json::exception& failure) {
  throw Error("{} is damaged: {}", path.string(), failure.what());
}

std::string json_string(std::string_view text) {
  const auto is_plain = [](char byte) {
    return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
  };
  if (std::ranges::all_of(text, is_plain)) return '"' + std::string(text) + '"';
  return json_text(text);
}

}  // namespace kb
