#pragma once

#include <span>
#include <string>
#include <vector>

#include "records/provenance.h"
#include "records/result_row.h"
#include "support/files.h"

namespace kb {

// Where a run's rows go. Each reaches the disk when it is added, in FILE.partial, so that an
// existing FILE is replaced only by a complete run.
class RunOutput {
 public:
  struct Request {
    std::string path;  // "-" is stdout; empty is a new file under results/.
    bool resume = false;
    bool raw_accumulators = false;  // Shows in the name of a new file.
  };

  // Throws Error if the place is not writable, another run is writing there, or the run to be
  // resumed had other settings.
  RunOutput(const Request& request, const Provenance& provenance);

  const Path& path() const { return path_; }  // Empty for stdout.
  const std::vector<ResultRow>& resumed_rows() const { return resumed_rows_; }

  void add(std::span<const ResultRow> rows);
  // Puts the complete file in place, with `rows` in their final order.
  void finish(std::span<const ResultRow> rows, const Provenance& provenance);

 private:
  Path path_;
  std::vector<ResultRow> resumed_rows_;
};

}  // namespace kb
