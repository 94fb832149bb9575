#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backends/backend.h"
#include "support/files.h"

namespace kb {

struct IreeRuntime {
  Path python;
  std::string device;  // A URI, such as "local-task" or "hip://1".
  std::vector<std::string> flags;
};

class NoIreeDevice : public Error {
  using Error::Error;
};

struct IreePackage {
  std::string version;
  Path library;
};

// Nothing if this Python has no IREE runtime.
std::optional<IreePackage> find_iree_runtime(const Path& python);

// Runs `module` in a process that stays alive, so that it takes turns like any other backend and
// the calls that are timed are those that are checked. Throws NoIreeDevice.
std::unique_ptr<Gemm> start_iree_runner(const IreeRuntime& runtime, const Path& module,
                                        const Problem& problem);

}  // namespace kb
