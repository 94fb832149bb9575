#include "gemm/families.h"

#include <algorithm>

#include "runtime/isa.h"

namespace kb::gemm {

#define KB_BUILT_LEVEL(level) extern const KernelTable level##_kernels;
#include "built_levels.inc"
#undef KB_BUILT_LEVEL

namespace {

constexpr std::pair<std::string_view, const KernelTable*> kBuiltLevels[] = {
#define KB_BUILT_LEVEL(level) {#level, &level##_kernels},
#include "built_levels.inc"
#undef KB_BUILT_LEVEL
};

}  // namespace

std::vector<std::string> built_isa_levels() {
  std::vector<std::string> names;
  for (const auto& [name, table] : kBuiltLevels) names.emplace_back(name);
  return names;
}

std::vector<Kernels> runnable_kernels(std::string_view cap) {
  const std::vector<std::string> detected = detected_isa_levels();
  std::vector<Kernels> runnable;
  for (const auto& [isa, table] : kBuiltLevels) {
    if (std::ranges::find(detected, isa) == detected.end()) continue;
    if (!cap.empty() && !isa_includes(cap, isa)) continue;
    for (int i = 0; i < table->count; ++i) runnable.push_back({isa, table, &table->families[i]});
  }
  std::ranges::reverse(runnable);
  return runnable;
}

const Kernels& widest_kernels(const std::vector<Kernels>& kernels, Dtype a, Dtype b) {
  return *std::ranges::max_element(kernels, {}, [&](const Kernels& each) {
    return each.family->wide.accepts(a, b) ? each.family->lanes * each.family->word_depth : 0;
  });
}

std::string_view engine_hash() {
  return
#include "native_hash.inc"
      ;
}

}  // namespace kb::gemm
