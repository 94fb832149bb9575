#include "cli/build_info.h"

#include "backends/native/native.h"
#include "machine/isa.h"
#include "support/text.h"

namespace kb {

std::map<std::string, std::string> build_info() {
  return {
      {"version", KB_VERSION},
      {"compiler", KB_COMPILER},
      {"flags", KB_FLAGS},
      {"isa built", join(native::built_isa_levels(), " ")},
      {"isa detected", join(detected_isa_levels(), " ")},
      {"kernels chosen", join(native::chosen_families(), ", ")},
      {"libraries", KB_LIBRARIES},
  };
}

}  // namespace kb
