#pragma once

#include <string>
#include <vector>

#include "backends/spec.h"

// What environment variables mean to a backend. Lists hold NAME=VALUE.
namespace kb {

// The count that its own settings ask for, or else the run's. Throws Error if they disagree.
int threads_of(const BackendSpec& spec, int run_threads);

// The variables of this process that its workers do not get, as they would change the thread count
// or the pinning unseen. The env= key sets one on purpose.
std::vector<std::string> ignored_variables(const BackendSpec& spec);

// Those that its workers do get and that can change its speed, unless env= replaces them. Sorted.
std::vector<std::string> inherited_variables(const BackendSpec& spec);

inline std::string variable_name(const std::string& variable) {
  return variable.substr(0, variable.find('='));
}

}  // namespace kb
