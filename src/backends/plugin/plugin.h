#pragma once

#include <string>

#include "backends/backend.h"
#include "backends/common/library.h"
#include "kernel_bench/plugin.h"

namespace kb {

// A shared object on the interface of kernel_bench/plugin.h.
class Plugin {
 public:
  explicit Plugin(const std::string& file);  // Throws Error if it is missing or is no plug-in.

  // What the interface can express. Each plug-in declares its own share of that.
  static Features interface_features();
  void require_features(Features needed) const;  // Throws Unsupported.

  BackendFacts describe() const;
  std::unique_ptr<Gemm> prepare(const Problem& problem, const BackendSetup& setup) const;

 private:
  Library library_;
  const kb_plugin* functions_;
};

std::unique_ptr<Backend> make_plugin(const BackendSetup& setup);

}  // namespace kb
