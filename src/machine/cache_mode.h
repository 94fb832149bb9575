#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

namespace kb {

// Where a call finds its operands.
enum class Cache {
  hot,      // Wherever the call before left them.
  cold,     // In no cache.
  weights,  // The weights in no cache, and the rest hot.
};
inline constexpr std::string_view kCacheNames[] = {"hot", "cold", "weights"};

constexpr std::string_view name_of(Cache cache) { return kCacheNames[static_cast<int>(cache)]; }

constexpr std::optional<Cache> find_cache(std::string_view name) {
  const auto* const found = std::ranges::find(kCacheNames, name);
  if (found == std::end(kCacheNames)) return std::nullopt;
  return static_cast<Cache>(found - kCacheNames);
}

}  // namespace kb
