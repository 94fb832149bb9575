#pragma once

#include <ctime>
#include <string>

namespace kb {

inline std::string format_utc(const char* format, std::time_t time) {
  std::tm parts{};
  char text[32];
  return {text, std::strftime(text, sizeof text, format, gmtime_r(&time, &parts))};
}

// "2025-03-01T02:30:00Z"
inline std::string utc_now() { return format_utc("%FT%TZ", std::time(nullptr)); }

inline constexpr const char* kStampFormat = "%Y%m%dT%H%M%SZ";

// "20250301T023000Z": for file names, which then sort by time.
inline std::string utc_stamp(std::time_t time) { return format_utc(kStampFormat, time); }

// 0 if it is no stamp.
inline std::time_t time_of_stamp(const std::string& stamp) {
  std::tm parts{};
  return strptime(stamp.c_str(), kStampFormat, &parts) != nullptr ? timegm(&parts) : 0;
}

}  // namespace kb
