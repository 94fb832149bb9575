#pragma once

#include <string>

namespace kb {

inline const std::string kFaultyLibrary = "cblas:lib=" BUILD_DIR "/libfaulty_cblas.so";

// The --backend option for the library with this fault.
inline std::string faulty(const std::string& fault, const std::string& only_m = "") {
  return kFaultyLibrary + ",label=" + fault + ",env=FAULT=" + fault +
         (only_m.empty() ? "" : ",env=FAULT_M=" + only_m);
}

}  // namespace kb
