#pragma once

#include <functional>
#include <string>
#include <vector>

#include "backends/backend.h"
#include "support/files.h"

namespace kb {

struct Build {
  Path folder;
  std::string hash;  // Of the recipe and the contents of the files that were read.
};

// Fills an empty folder, and returns the files outside it that it read.
using Builder = std::function<std::vector<Path>(const Path& folder)>;

// The result of `build`, from the user's cache if `recipe` was built before from files that still
// have the same contents. `place` says where those files are sought, and is no part of the hash.
// A folder appears whole and never changes, so concurrent runs need no lock. Failures are not kept.
// A process that builds first removes what has not been used for long, or no longer fits.
Build cached_build(const std::string& recipe, const std::string& place, const Builder& build);

// The CPU's model and features, on which code built for "this machine" depends.
const std::string& cpu_identity();

// Calls compile(0) to compile(count - 1), on all cores. A CompileError is left for prepare() to
// meet.
void compile_each(size_t count, const std::function<void(size_t)>& compile);

// Throws Error if the cache or --dump_dir cannot be written, so that a run stops before it starts.
void require_writable_folders(const BackendSetup& setup);

// Where --dump_dir keeps a problem's files, apart for each set of keys.
Path dump_folder(const BackendSetup& setup, const Problem& problem, const std::string& prefix);

}  // namespace kb
