#pragma once

#include <string>

#include "support/files.h"

namespace kb {

// A file, as it was when this was made.
class WatchedFile {
 public:
  explicit WatchedFile(Path path);  // Throws Error if it cannot be read.

  const Path& path() const { return path_; }
  // Whether it is gone or has other contents. It is read only if it has been touched.
  bool has_changed();

 private:
  Path path_;
  std::string stamp_;
  std::string hash_;
};

}  // namespace kb
