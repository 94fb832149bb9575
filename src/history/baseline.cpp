#include "history/baseline.h"

#include <algorithm>
#include <unordered_map>

#include "records/identity.h"
#include "support/error.h"

namespace kb {
namespace {

// Rows that are gone would quietly take tonight's times as their baseline.
StoredRun whole_run(const History& history, const std::string& name) try {
  const Path folder = history.run_folder(name);
  if (!std::filesystem::exists(folder)) throw Error("it is gone");
  std::vector<std::string> ignored;  // The verdict needs no provenance.
  StoredRun run = read_run(folder, &ignored);
  for (const auto& [file, code] : run.record.code) {
    if (!exists(folder / (file + ".csv"))) throw Error("{}.csv is gone", file);
  }
  int64_t rows = 0;
  int64_t ok_rows = 0;
  for (const ResultFile& file : run.files) {
    rows += std::ssize(file.rows);
    ok_rows += std::ranges::count(file.rows, Status::ok, &ResultRow::status);
  }
  if (rows == 0) throw Error("it has no rows");
  if (ok_rows < run.record.ok_rows) {
    throw Error("it has {} of its {} ok rows", ok_rows, run.record.ok_rows);
  }
  return run;
} catch (const Error& damage) {
  throw Error("the baseline {} is damaged: {}. Restore it, or pin another run with --accept",
              history.run_folder(name).string(), damage.what());
}

}  // namespace

Baseline::Baseline(const History& history) {
  std::unordered_map<std::string, size_t> places;
  for (const std::string& run : history.baseline_runs()) {
    auto [name, files, record] = whole_run(history, run);
    for (const auto& [identity, replacement] : record.replaced) {
      if (places.contains(identity)) origins_[places[identity]].replacement = replacement;
    }
    for (const ResultFile& file : files) {
      const std::string suite = file.path.stem();
      for (const ResultRow& row : file.rows) {
        if (row.status != Status::ok) continue;
        const auto [place, is_new] = places.try_emplace(identity_of(row), rows_.size());
        if (is_new) {
          rows_.push_back(row);
          origins_.push_back({run, suite, record.code[suite][row.backend]});
        }
        SuiteInputs& inputs = origins_[place->second].inputs;
        if (inputs.program_hash.empty()) inputs = record.inputs[suite];
      }
    }
  }
}

}  // namespace kb
