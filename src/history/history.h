#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "records/provenance.h"
#include "records/result_row.h"
#include "support/files.h"

namespace kb {

struct ResultFile {
  Path path;
  std::vector<ResultRow> rows;
  std::optional<Provenance> provenance;
};

// A sweep's final verdict on one row, which its summary, its report and diff all repeat.
struct Judgement {
  std::string baseline;  // The run.
  double threshold_percent = 0;
  Verdict verdict = Verdict::same;
  Estimate change;
  std::string evidence;  // How it was measured again, if it was.
};

// What a suite's rows follow from. It tells a new default from an edit by the user.
struct SuiteInputs {
  std::string program_hash;         // Empty if the run did not record its inputs.
  std::string problems_hash;        // Of the files that its problems came from.
  std::set<std::string> defaulted;  // As in Session.
};

// The rows that a new default has put in the place of a baseline's row.
struct Replacement {
  std::string run;                      // The first that had them.
  std::vector<std::string> successors;  // Identities.
};

// What a sweep noted about one of its runs.
struct RunRecord {
  // What a backend was made of, so that its code can be kept if the run becomes a baseline.
  struct Code {
    std::string spec;  // As typed.
    std::string executable;
    std::vector<std::string> libraries;
    std::string files_hash;
  };
  std::map<std::string, std::map<std::string, Code>> code;  // By result file, then by label.
  std::map<std::string, SuiteInputs> inputs;                // By result file.
  std::map<std::string, Replacement> replaced;  // By the identity of the baseline's row.
  // By identity: the run in which what is wrong with a row first appeared.
  std::map<std::string, std::string> slower_since;
  std::map<std::string, std::string> failing_since;
  std::map<std::string, Judgement> judgements;  // By identity, for the rows that had a baseline.
  std::set<std::string> unsupported;            // Identities.
  int64_t ok_rows = 0;                          // Shows whether the run is still whole.
};

// One run: a sweep's has a file for each suite and thread count.
struct StoredRun {
  std::string name;  // In a history, its UTC stamp.
  std::vector<ResultFile> files;
  RunRecord record;  // Empty unless a sweep made it.
};

// A result file, or a folder of a history's runs/, as a run. Given `notices`, a damaged provenance
// is left out, and a notice says so.
StoredRun read_run(const Path& path, std::vector<std::string>* notices = nullptr);
// Only its rows, from all of its files.
std::vector<ResultRow> read_run_rows(const Path& path);
// What a sweep said of `run` against `baseline`; empty unless both are of one history. Each is a
// folder of runs/, or a file in one.
RunRecord record_between(const Path& baseline, const Path& run);

// A sweep's folder:
//   history.json         the format and the baseline
//   runs/STAMP/          result files, and run.json with the RunRecord
//   runs/STAMP.partial/  a run that is still going; STAMP.interrupted once it is known to be dead
//   report.html
//   code/HASH/           copies of a baseline's code
class History {
 public:
  static bool is_history(const Path& folder);

  // Reads history.json if it is there, and writes nothing.
  explicit History(Path folder);

  const Path& folder() const { return folder_; }
  Path run_folder(const std::string& name) const { return folder_ / "runs" / name; }
  std::vector<std::string> run_names() const;  // Of complete runs, oldest first.
  RunRecord record_of(const std::string& name) const;
  RunRecord record_before(const std::string& name) const;  // Empty if there is none to be read.
  Path report_path() const { return folder_ / "report.html"; }

  // The pinned run, then later ones that added to it, as with a measurement's first ok row. A row's
  // baseline is its first ok row in these. Empty before the first run.
  const std::vector<std::string>& baseline_runs() const { return baseline_runs_; }

  // For the one writer.
  void set_baseline_runs(std::vector<std::string> names);
  static void write_record(const Path& run_folder, const RunRecord& record);

 private:
  Path folder_;
  std::vector<std::string> baseline_runs_;
};

}  // namespace kb
