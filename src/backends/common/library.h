#pragma once

#include <string>
#include <vector>

#include "backends/backend.h"
#include "support/files.h"

namespace kb {

// A shared object, loaded apart from all others. It stays until the process ends, as its threads
// may. Loading leaves the floating-point mode as it was, which -ffast-math code would not.
class Library {
 public:
  // Loads the first of `candidates` that exists: paths, or file names for the system's loader.
  // Throws Error with the loader's reason, or with `if_missing` where none exists.
  Library(const std::vector<std::string>& candidates, const std::string& if_missing);

  // Null if neither it nor a library that it needs has the symbol.
  template <class Function>
  Function* find(const std::string& symbol) const {
    return reinterpret_cast<Function*>(address_of(symbol));
  }
  template <class Function>
  Function* require(const std::string& symbol) const {
    Function* const function = find<Function>(symbol);
    if (function == nullptr) throw Error("{} does not export {}", path(), symbol);
    return function;
  }

  const std::string& path() const { return path_; }
  // Whether its parallel regions run on this program's OpenMP threads.
  bool shares_openmp() const;
  // Its path, and a hash of it and of all that it has brought into the process.
  BackendFacts describe() const;

 private:
  void* address_of(const std::string& symbol) const;

  void* handle_ = nullptr;
  std::string path_;
  std::vector<std::string> others_;  // What the process held before, and this file itself.
};

// The files that libNAME may be in `folder`, the latest version first.
std::vector<std::string> library_files(const std::string& name, const Path& folder);
// The same wherever the loader looks. Any version in LD_LIBRARY_PATH comes before the system's.
std::vector<std::string> library_files(const std::string& name);

}  // namespace kb
