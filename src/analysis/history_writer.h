#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/history.h"

namespace kb {

// The one process that may change a history.
class HistoryWriter {
 public:
  // Creates the history if need be. Throws Error if another process holds it.
  explicit HistoryWriter(const Path& folder);

  const History& history() const { return history_; }

  // Sets aside what runs that died have left, and returns where their rows now are.
  std::vector<Path> recover();
  // An empty folder for a new run's files; the run joins the history with finish_run().
  Path begin_run();
  std::string finish_run(const Path& folder, const RunRecord& record);  // Returns its name.
  // For a run that cannot join it. Returns where its files now are; nothing if it had none.
  std::optional<Path> abandon_run(const Path& folder);

  // Makes a run the baseline, or adds it for the rows that the baseline lacks. Both keep copies of
  // its code, and return the labels whose files have changed since the run and were not kept.
  std::vector<std::string> pin_baseline(const std::string& run);
  std::vector<std::string> extend_baseline(const std::string& run);

  // Deletes runs older than the latest `count`, but for the baseline's.
  void keep_only(size_t count);

 private:
  std::vector<std::string> keep_code_of(const std::string& run);

  Descriptor lock_;
  History history_;
};

}  // namespace kb
