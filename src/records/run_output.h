#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "records/partial_file.h"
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
    std::vector<Path> inputs;       // Files that must not be replaced.
  };

  // Throws Error if the place is not writable, another run is writing there, writing would cost a
  // file that was not meant, or the run to be resumed is not known to have had the same settings.
  RunOutput(const Request& request, const Provenance& provenance);

  const Path& path() const { return path_; }  // Empty for stdout.
  const std::vector<ResultRow>& resumed_rows() const { return resumed_rows_; }
  const std::vector<std::string>& notices() const { return notices_; }  // To show at the start.
  // How to go on if the run stops now; empty if there is nothing to resume.
  std::string resume_advice() const;

  // Stdout, a pipe or a device gets the rows at once, and cannot take them back.
  void add(std::span<const ResultRow> rows);
  // Puts the complete file in place, with `rows` in their final order. Needs no add() before it.
  void finish(std::span<const ResultRow> rows, const Provenance& provenance);

 private:
  void resume_from(const Path& earlier, const Provenance& provenance);

  Path path_;
  std::optional<PartialFile> partial_;  // Rows go either here
  Descriptor stream_;                   // or here.
  bool has_added_ = false;
  std::vector<ResultRow> resumed_rows_;
  std::vector<std::string> notices_;
};

}  // namespace kb
