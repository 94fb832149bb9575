#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "machine/machine.h"
#include "machine/peaks.h"
#include "problems/selection.h"
#include "support/files.h"

namespace kb {

// How a result file came about. Stored beside it, as FILE.csv.json.
struct Provenance {
  using Facts = std::map<std::string, std::string>;

  std::vector<std::string> command;
  std::string started;   // UTC, ISO 8601
  std::string finished;  // Empty until the run is complete.
  Machine machine;
  Facts hosts;                            // Of a merged file: each fingerprint's machine.
  Facts build;                            // Version, compiler, flags, libraries.
  Facts settings;                         // Those that change what rows mean: target, seed, ...
  std::map<std::string, Facts> backends;  // By label.
  std::optional<Peaks> peaks;
  Shard shard;
  std::vector<std::string> disturbances;
};

Path provenance_path(const Path& csv);
void write_provenance(const Path& csv, const Provenance& provenance);
std::optional<Provenance> read_provenance(const Path& csv);  // Nothing if there is no such file.
// Whether something else than a provenance lies where that of `csv` belongs.
bool is_provenance_place_taken(const Path& csv);

// What keeps the rows of two runs from making one file, such as "seed ('1' against '2')"; or empty.
std::string conflict_between(const Provenance& first, const Provenance& second);

}  // namespace kb
