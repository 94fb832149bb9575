#include "backends/common/watched_file.h"

#include <sys/stat.h>

#include <utility>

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

}  // namespace

WatchedFile::WatchedFile(Path path)
    : path_(std::move(path)), stamp_(stamp_of(path_)), hash_(hash_file(path_)) {}

bool WatchedFile::has_changed() try {
  std::string stamp = stamp_of(path_);
  if (stamp == stamp_) return false;
  // Not mapped, as it may be shrinking.
  if (hash_text(read_file(path_)) != hash_) return true;
  stamp_ = std::move(stamp);
  return false;
} catch (const Error&) {
  return true;
}

}  // namespace kb
