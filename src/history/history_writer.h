#pragma once

#include <optional>
#include <string>
#include <vector>

#include "history/history.h"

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

  void pin_baseline(const std::string& run) { history_.set_baseline_runs({run}); }
  void extend_baseline(const std::string& run);  // For the rows that the baseline lacks.
  // Copies whatever of the baseline's code is not kept yet. Returns the labels for which it is too
  // late, as their files have changed.
  std::vector<std::string> keep_baseline_code();

  // Deletes runs older than the latest `count`, but for the baseline's, and the code that only they
  // had. Interrupted ones go too, but not those whose place recover() has only just reported.
  void keep_only(size_t count);

 private:
  void delete_unused_code();

  Descriptor lock_;
  History history_;
  std::vector<Path> recovered_;
};

}  // namespace kb
