#pragma once

#include <string>

namespace kb {

// The --backend option for the library with this fault.
inline std::string faulty(const std::string& fault, const std::string& only_m = "") {
  return "cblas:lib=" BUILD_DIR "/libfaulty_cblas.so,label=" + fault + ",env=FAULT=" + fault +
         (only_m.empty() ? "" : ",env=FAULT_M=" + only_m);
}

}  // namespace kb
