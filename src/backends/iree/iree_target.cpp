#include "backends/iree/iree_target.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace kb {
namespace {

bool starts_with_any(const std::string& name, std::string_view prefixes) {
  return std::ranges::any_of(split(prefixes, " "),
                             [&](const std::string& prefix) { return name.starts_with(prefix); });
}

}  // namespace

IreeTarget iree_target(const std::string& name) {
  if (name == "host_cpu") {
    return {"local",
            "host",
            {"--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=llvm-cpu",
             "--iree-llvmcpu-target-cpu=host", "--iree-opt-level=O2", "--iree-opt-data-tiling"}};
  }
  if (name == "cuda" || starts_with_any(name, "sm_ turing ampere ada a100 rtx")) {
    const std::string architecture = name == "cuda" ? kPortableCuda : name;
    return {"cuda",
            architecture,
            {"--iree-hal-target-device=cuda", "--iree-cuda-target=" + architecture,
             "--iree-opt-level=O3"}};
  }
  if (starts_with_any(name, "gfx mi cdna rdna rx w7 r9")) {
    return {"hip",
            name,
            {"--iree-hal-target-device=hip", "--iree-rocm-target=" + name, "--iree-opt-level=O3"}};
  }
  throw Error(
      "unknown target '{}'; choose host_cpu, cuda, an NVIDIA architecture such as sm_90, or an AMD "
      "one such as gfx942",
      name);
}

std::vector<std::string> merge_iree_flags(std::vector<std::string> defaults,
                                          const std::vector<std::string>& extra) {
  const auto name_in = [](const std::string& flag) { return flag.substr(0, flag.find('=')); };
  for (const std::string& typed : extra) {
    const std::string flag =
        "--" + typed.substr(std::min(typed.find_first_not_of('-'), typed.size()));
    std::erase_if(defaults, [&](const std::string& old) { return name_in(old) == name_in(flag); });
    defaults.push_back(flag);
  }
  return defaults;
}

}  // namespace kb
