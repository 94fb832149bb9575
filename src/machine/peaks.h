#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "machine/cache_mode.h"
#include "problems/problem.h"

namespace kb {

// The measured limits of one target at one thread count.
struct Peaks {
  struct Bandwidth {
    int64_t footprint_bytes;  // Read again and again by all threads together.
    double bytes_per_second;
  };
  std::map<Dtype, double> operations_per_second;
  std::vector<Bandwidth> bandwidths;  // By rising footprint; the last is main memory.
  double core_latency_seconds = 0;    // Where the cores lay, which bandwidths depend on; or 0.

  // Interpolated between the measured footprints.
  double bandwidth_at(int64_t footprint_bytes) const;
  // The least time these limits allow; nothing if the dtype's peak is unknown.
  std::optional<double> roofline_seconds(const Problem& problem, Cache cache) const;
};

std::string to_json_text(const Peaks& peaks);
Peaks peaks_from_json_text(const std::string& text);  // Throws Error.

}  // namespace kb
