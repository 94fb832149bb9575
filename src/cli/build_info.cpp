#include "cli/build_info.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include "backends/native/native.h"
#include "gemm/families.h"
#include "runtime/isa.h"
#include "support/text.h"

namespace kb {

std::map<std::string, std::string> build_info() {
  return {
      {"version", KB_VERSION},
      {"compiler", KB_COMPILER},
      {"flags", KB_FLAGS},
      {"isa built", join(gemm::built_isa_levels(), " ")},
      {"isa detected", join(detected_isa_levels(), " ")},
      {"kernels chosen", join(native::chosen_families(), ", ")},
      {"libraries", fmt::format("{}, fmt {}.{}.{}, toml++ {}.{}.{}", KB_LIBRARIES,
                                FMT_VERSION / 10000, FMT_VERSION / 100 % 100, FMT_VERSION % 100,
                                TOML_LIB_MAJOR, TOML_LIB_MINOR, TOML_LIB_PATCH)},
  };
}

}  // namespace kb
