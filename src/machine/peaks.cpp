#include "machine/peaks.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "support/error.h"

namespace kb {

double Peaks::bandwidth_at(int64_t footprint_bytes) const {
  const auto above =
      std::ranges::lower_bound(bandwidths, footprint_bytes, {}, &Bandwidth::footprint_bytes);
  if (above == bandwidths.begin()) return above->bytes_per_second;
  const auto below = std::prev(above);
  if (above == bandwidths.end()) return below->bytes_per_second;
  const auto doublings = [&](double bytes) { return std::log2(bytes / below->footprint_bytes); };
  return std::lerp(below->bytes_per_second, above->bytes_per_second,
                   doublings(footprint_bytes) / doublings(above->footprint_bytes));
}

std::optional<double> Peaks::roofline_seconds(const Problem& problem, Cache cache) const {
  const auto peak = operations_per_second.find(problem.dtype());
  if (peak == operations_per_second.end() || bandwidths.empty()) return std::nullopt;
  const int64_t cold = cache == Cache::cold      ? problem.bytes()
                       : cache == Cache::weights ? problem.bytes_read(problem.weights_in)
                                                 : 0;
  const int64_t hot = problem.bytes() - cold;
  return std::max({problem.operations() / peak->second, cold / bandwidth_at(INT64_MAX),
                   hot / bandwidth_at(hot)});
}

std::string to_json_text(const Peaks& peaks) {
  nlohmann::json json = {{"operations_per_second", nlohmann::json::object()},
                         {"bandwidths", nlohmann::json::array()}};
  for (const auto& [dtype, rate] : peaks.operations_per_second) {
    json["operations_per_second"][std::string(name_of(dtype))] = rate;
  }
  for (const auto& [footprint, rate] : peaks.bandwidths) {
    json["bandwidths"].push_back({{"footprint_bytes", footprint}, {"bytes_per_second", rate}});
  }
  if (peaks.core_latency_seconds > 0) json["core_latency_seconds"] = peaks.core_latency_seconds;
  return json.dump();
}

Peaks peaks_from_json_text(const std::string& text) try {
  const nlohmann::json json = nlohmann::json::parse(text);
  Peaks peaks;
  for (const auto& [name, rate] : json.at("operations_per_second").items()) {
    if (const auto dtype = find_dtype(name)) peaks.operations_per_second[*dtype] = rate;
  }
  for (const auto& level : json.at("bandwidths")) {
    peaks.bandwidths.push_back({level.at("footprint_bytes"), level.at("bytes_per_second")});
  }
  peaks.core_latency_seconds = json.value("core_latency_seconds", 0.0);
  return peaks;
} catch (const nlohmann::json::exception& failure) {
  throw Error("the measured peaks cannot be read: {}", failure.what());
}

}  // namespace kb
