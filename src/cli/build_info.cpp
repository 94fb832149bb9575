#include "cli/build_info.h"

namespace kb {

std::map<std::string, std::string> build_info() {
  return {
      {"version", KB_VERSION},
      {"compiler", KB_COMPILER},
      {"flags", KB_FLAGS},
      {"libraries", KB_LIBRARIES},
  };
}

}  // namespace kb
