#include "backends/registry.h"

#include <vector>

namespace kb {

std::span<const BackendKind> backend_kinds() {
  static const std::vector<BackendKind> kinds = {};
  return kinds;
}

}  // namespace kb
