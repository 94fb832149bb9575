#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "backends/backend.h"
#include "measure/sample.h"
#include "support/status.h"

// What the supervisor and a worker say to each other, one line of JSON each way. The worker may be
// another build (exe=), so fields may be added but never renamed or given another meaning.
namespace kb {

inline constexpr int kProtocolVersion = 1;

struct Request {
  enum class Kind {
    describe = 0,
    precompile = 1,
    measure_peaks = 2,
    prepare = 3,          // Plan the first of `problems`, and make its operands.
    prepare_control = 4,  // The same for that problem's control.
    first_call = 5,       // One timed call, checked.
    sample = 6,           // Warm up, then take samples of `seconds` for `turn_seconds`.
    last_call = 7,        // Check the samples' output; poison it; one timed call; check everything.
  };
  Kind kind = Kind::describe;
  int version = kProtocolVersion;
  std::string backend;
  BackendSetup setup;
  std::vector<Problem> problems;
  int64_t seed = 0;
  double seconds = 0;
  double turn_seconds = 0;
  bool thorough = true;  // To prepare: as in CheckedGemm::Settings.
};

struct Reply {
  Status status = Status::ok;
  std::string note;
  BackendFacts backend;
  std::string peaks;  // As from to_json_text().
  std::string kernel;
  std::string code_hash;
  int64_t pool_bytes = 0;
  Sample sample;
  std::vector<Sample> more_samples;  // Of the same turn.
  double rms_error = 0;
  double checking_seconds = 0;  // Spent on making operands and checking them, for this request.
};

inline std::string join_notes(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + "; " + second;
}

std::string encode(const Request& request);
std::string encode(const Reply& reply);
// These throw Error.
Request decode_request(const std::string& line);
Reply decode_reply(const std::string& line);

}  // namespace kb
