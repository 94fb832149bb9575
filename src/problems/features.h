#pragma once

#include <set>
#include <string>
#include <string_view>

// What a measurement may need beyond the plain product. A backend declares those that it knows, and
// is never asked for the rest: one that ignored a field would measure another problem.
namespace kb {

// Workers of other builds declare them by these names, which also read well in a note.
namespace feature {
inline constexpr const char* kPackedWeights = "packed weights";
inline constexpr const char* kLeadingDimensions = "leading dimensions";
inline constexpr const char* kAlphaAndBeta = "alpha and beta";
inline constexpr const char* kBroadcast = "broadcast";
inline constexpr const char* kGroups = "groups";
inline constexpr const char* kU8 = "u8";
inline constexpr const char* kFp8 = "fp8";
inline constexpr const char* kColdWeights = "--cache weights";  // The worker's, for any backend.
}  // namespace feature

using Features = std::set<std::string>;

// What most backends know. A later feature does not belong here: each must declare it by itself.
inline Features operand_features() {
  using namespace feature;
  return {kPackedWeights, kLeadingDimensions, kAlphaAndBeta, kBroadcast, kGroups, kU8, kFp8};
}

}  // namespace kb
