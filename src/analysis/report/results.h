#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis/trend.h"
#include "history/history.h"

namespace kb {

// Runs in order of time: a sweep's history, or the files that were named one by one.
struct Timeline {
  std::string name;
  std::vector<StoredRun> runs;
  std::vector<Trend> trends;
  bool is_history = false;
  std::vector<std::string> baseline_runs;  // As in History.
};

// Where rows were measured, as far as it decides their roof: host, target and threads.
struct Platform {
  std::string name;  // Empty if the files do not say.
  std::optional<Peaks> peaks;
};

struct ShownRow {
  const ResultRow* row;
  const ResultFile* file;
  size_t series = 0;
  size_t platform = 0;

  const Problem& problem() const { return row->entry.problem; }
  // Nothing unless the row is ok.
  std::optional<double> seconds() const;
  std::optional<double> gigaops() const;
  const std::string& baseline() const { return file->rows.front().backend; }
  bool has_speedup() const { return row->speedup > 0 && row->backend != baseline(); }
};

// What a page or a plot shows. Of many runs, `rows` holds only the latest.
class Results {
 public:
  using Filter = std::function<bool(const ResultRow&)>;

  // `inputs` are result files, folders of them and histories. Throws Error.
  Results(const std::vector<Path>& inputs, size_t max_runs, const Filter& keep = nullptr);
  Results(const Results&) = delete;
  Results& operator=(const Results&) = delete;

  std::deque<Timeline> timelines;
  std::vector<ShownRow> rows;
  // Each is a backend's label, and whatever else tells it from the others.
  std::vector<std::string> series;
  std::vector<Platform> platforms;
  std::vector<std::string> notices;

 private:
  void read_history(const Path& folder, size_t max_runs);
  void read_files(const std::vector<Path>& files, const std::vector<Path>& named);
  void name_series();
  void find_platforms();
};

// "512×4096×128 NT", with any batch, epilogue, settings and raw accumulators.
std::string shape_label(const Problem& problem);
// "2025-03-01 02:30" where that is known, else the run's name.
std::string run_label(const StoredRun& run);

}  // namespace kb
