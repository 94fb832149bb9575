#pragma once

#include <string_view>

namespace kb {

// How the measurement of one problem on one backend ended.
enum class Status { ok, wrong, crashed, timeout, unsupported, error };

inline constexpr std::string_view kStatusNames[] = {"ok",      "wrong",       "crashed",
                                                    "timeout", "unsupported", "error"};

constexpr std::string_view name_of(Status status) { return kStatusNames[static_cast<int>(status)]; }
constexpr bool is_failure(Status status) {
  return status != Status::ok && status != Status::unsupported;
}

}  // namespace kb
