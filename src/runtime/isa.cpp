#include "runtime/isa.h"

#include <algorithm>
#include <cstdint>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

namespace kb {
namespace {

struct IsaLevel {
  std::string_view name;
  std::string_view features;  // Separated by spaces.
};

// Written by cmake/Kernels.cmake, which also derives each level's compiler flags from them.
constexpr IsaLevel kIsaLevels[] = {
#define KB_ISA_LEVEL(name, features) {#name, features},
#include "isa_levels.inc"
#undef KB_ISA_LEVEL
};

// The features are read from CPUID here because GCC's and Clang's built-ins and Debian's
// cpu_features each miss some of them.
#if defined(__x86_64__)

std::vector<std::string_view> probe_cpu_features() {
  struct Leaf {
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    Leaf(unsigned leaf, unsigned subleaf) {
      __get_cpuid_count(leaf, subleaf, &eax, &ebx, &ecx, &edx);
    }
  };
  const Leaf basic(1, 0);
  const Leaf extended(7, 0);
  const Leaf further(7, 1);
  const auto bit = [](unsigned bits, int index) { return (bits >> index & 1) != 0; };

  // Registers are usable only if the operating system saves them.
  uint32_t saved = 0;
  if (bit(basic.ecx, 27)) asm volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
  const bool ymm = (saved & 0x06) == 0x06;
  const bool zmm = (saved & 0xe6) == 0xe6;
  const bool has_further = extended.eax >= 1;

  const std::pair<std::string_view, bool> features[] = {
      {"fma", ymm && bit(basic.ecx, 12)},
      {"f16c", ymm && bit(basic.ecx, 29)},
      {"avx2", ymm && bit(extended.ebx, 5)},
      {"bmi2", bit(extended.ebx, 8)},
      {"avxvnni", ymm && has_further && bit(further.eax, 4)},
      {"avx512f", zmm && bit(extended.ebx, 16)},
      {"avx512dq", zmm && bit(extended.ebx, 17)},
      {"avx512bw", zmm && bit(extended.ebx, 30)},
      {"avx512vl", zmm && bit(extended.ebx, 31)},
      {"avx512vnni", zmm && bit(extended.ecx, 11)},
      {"avx512bf16", zmm && has_further && bit(further.eax, 5)},
  };
  std::vector<std::string_view> present;
  for (const auto& [name, is_present] : features) {
    if (is_present) present.push_back(name);
  }
  return present;
}

#elif defined(__aarch64__)

std::vector<std::string_view> probe_cpu_features() {
  std::vector<std::string_view> present;
  if ((getauxval(AT_HWCAP) & HWCAP_ASIMD) != 0) present.emplace_back("simd");
  if ((getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0) present.emplace_back("dotprod");
  return present;
}

#else

std::vector<std::string_view> probe_cpu_features() { return {}; }

#endif

std::vector<std::string_view> features_of(std::string_view level) {
  std::vector<std::string_view> features;
  std::string_view rest = std::ranges::find(kIsaLevels, level, &IsaLevel::name)->features;
  while (!rest.empty()) {
    features.push_back(rest.substr(0, rest.find(' ')));
    rest.remove_prefix(std::min(rest.size(), features.back().size() + 1));
  }
  return features;
}

bool suffice_for(const std::vector<std::string_view>& features, std::string_view level) {
  return std::ranges::all_of(features_of(level), [&](std::string_view feature) {
    return std::ranges::find(features, feature) != features.end();
  });
}

}  // namespace

std::vector<std::string> known_isa_levels() {
  std::vector<std::string> names;
  for (const IsaLevel& level : kIsaLevels) names.emplace_back(level.name);
  return names;
}

std::vector<std::string> detected_isa_levels() {
  static const std::vector<std::string_view> features = probe_cpu_features();
  std::vector<std::string> names = known_isa_levels();
  std::erase_if(names, [](const std::string& name) { return !suffice_for(features, name); });
  return names;
}

bool isa_includes(std::string_view level, std::string_view other) {
  return suffice_for(features_of(level), other);
}

}  // namespace kb
