#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "backends/loaded_code.h"
#include "problems/features.h"

namespace kb {

// One --backend option: NAME[:key=value,...].
struct BackendSpec {
  std::string name;
  std::string label;
  std::string executable;                // Another build that does the work; empty for this one.
  std::vector<std::string> environment;  // NAME=VALUE
  std::map<std::string, std::string> keys;

  // Learnt when it is loaded.
  std::shared_ptr<LoadedCode> code;
  std::string note;  // For each of its rows.
  Features features;
};

// No text gives the target's default backend. Labels come out distinct. Throws Error, with the
// valid choices, for an unknown target, backend or key.
std::vector<BackendSpec> parse_backends(const std::vector<std::string>& texts,
                                        const std::string& target);

}  // namespace kb
