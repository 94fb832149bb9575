#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "problems/problem.h"
#include "support/files.h"

namespace kb {

// The code that a backend had when its hash was taken. Every worker loads it anew, so this tells
// whether it is still the same.
class LoadedCode {
 public:
  explicit LoadedCode(const std::set<Path>& files);  // Throws Error if one cannot be read.

  // One that is gone or has other contents. A file is read only if it has been touched.
  std::optional<Path> replaced_file();
  // False if the problem has had another hash before, as when a header that it includes is edited.
  bool keeps_hash(const Problem& problem, const std::string& hash);

 private:
  struct File {
    Path path;
    std::string stamp;
    std::string hash;
  };
  std::vector<File> files_;
  std::map<std::pair<std::string, Dtype>, std::string> hashes_;  // By name and result type.
};

}  // namespace kb
