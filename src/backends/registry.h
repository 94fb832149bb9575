#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "backends/backend.h"

namespace kb {

struct BackendKind {
  std::string_view name;
  std::string_view summary;
  std::string_view keys;     // Its own keys, separated by spaces.
  std::string_view targets;  // Separated by spaces; "*" leaves the check to the backend.
  std::unique_ptr<Backend> (*make)(const BackendSetup&);  // Throws Error if it was not built.
  int operand_copies = 1;  // In host memory, the worker's own included.
  // Even a read outside the inputs that changes nothing is wrong: the code is ours or the user's.
  bool must_read_in_bounds = false;
};

std::span<const BackendKind> backend_kinds();
const BackendKind& find_backend_kind(const std::string& name);  // Throws Error with the choices.

}  // namespace kb
