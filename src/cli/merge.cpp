#include "analysis/merge.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "cli/command.h"
#include "records/result_csv.h"
#include "records/run_output.h"
#include "support/text.h"

namespace kb {
namespace {

struct MergeOptions {
  std::vector<std::string> paths;
  std::string output;
};

ExitCode run_merge(const MergeOptions& options) {
  std::vector<ResultFile> shards;
  shards.reserve(options.paths.size());
  for (const std::string& path : options.paths) {
    shards.push_back({path, read_results(path), read_provenance(path)});
  }
  const Merged merged = merge_shards(shards);
  const Provenance provenance = merged.provenance.value_or(Provenance{.command = command_line()});

  RunOutput output({.path = options.output, .inputs = {options.paths.begin(), options.paths.end()}},
                   provenance);
  output.finish(merged.rows, provenance);
  for (const std::string& notice : output.notices()) tell(notice);
  for (const std::string& notice : merged.notices) tell(notice);
  tell(fmt::format("Merged {} from {}; {} failed", counted(std::ssize(merged.rows), "row"),
                   counted(std::ssize(shards), "file"),
                   std::ranges::count_if(merged.rows, is_failure, &ResultRow::status)));
  return ExitCode::done;
}

}  // namespace

Command merge_command() {
  const auto options = std::make_shared<MergeOptions>();
  return {
      .name = "merge",
      .summary = "Join the shards of one run, refusing gaps and conflicting rows",
      .examples = "kernel-bench merge shard_1.csv shard_2.csv -o all.csv",
      .options =
          {
              {"CSV", "CSV", "The result files of runs with --shard", &options->paths, {}, true},
              {"-o,--output", "FILE", "The joined file; - is stdout", &options->output, {}, true},
          },
      .run = [options] { return run_merge(*options); },
  };
}

}  // namespace kb
