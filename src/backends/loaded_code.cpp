#include "backends/loaded_code.h"

#include <sys/stat.h>

#include "support/error.h"
#include "support/hash.h"

namespace kb {
namespace {

// Empty if there is no such file. The change time, because a copy can keep the modification time.
std::string stamp_of(const Path& path) {
  struct stat file {};
  if (stat(path.c_str(), &file) != 0) return "";
  return fmt::format("{} {} {} {}.{}", file.st_dev, file.st_ino, file.st_size, file.st_ctim.tv_sec,
                     file.st_ctim.tv_nsec);
}

bool has_hash(const Path& path, const std::string& hash) try {
  return hash_text(read_file(path)) == hash;  // Not mapped, as it may be shrinking.
} catch (const Error&) {
  return false;
}

}  // namespace

LoadedCode::LoadedCode(const std::set<Path>& files) {
  for (const Path& path : files) files_.push_back({path, stamp_of(path), hash_file(path)});
}

std::optional<Path> LoadedCode::replaced_file() {
  for (File& file : files_) {
    const std::string stamp = stamp_of(file.path);
    if (stamp != file.stamp && !has_hash(file.path, file.hash)) return file.path;
    file.stamp = stamp;
  }
  return std::nullopt;
}

bool LoadedCode::keeps_hash(const Problem& problem, const std::string& hash) {
  return hashes_.try_emplace({problem.name(), problem.result()}, hash).first->second == hash;
}

}  // namespace kb
