#include <algorithm>
#include <map>
#include <memory>

#include "backends/compiled/kernel_builder.h"
#include "cli/ablate_table.h"
#include "cli/command.h"
#include "cli/progress.h"
#include "cli/run_options.h"
#include "cli/selection_options.h"
#include "support/text.h"

namespace kb {
namespace {

struct AblateRequest {
  std::string flags;
  std::string base = "O3";
  Selection selection;
  RunOptions options;
};

// A flag and the value after it count as one.
std::vector<std::string> whole_flags(const std::vector<std::string>& words) {
  std::vector<std::string> flags;
  for (const std::string& word : words) {
    if (!flags.empty() &&
        (word[0] != '-' || flags.back() == "-mllvm" || flags.back() == "-Xclang")) {
      flags.back() += ' ' + word;
    } else {
      flags.push_back(word);
    }
  }
  std::vector<std::string> distinct;
  for (const std::string& flag : flags) {
    if (std::ranges::count(distinct, flag) == 0) distinct.push_back(flag);
  }
  return distinct;
}

class Ablation {
 public:
  explicit Ablation(const Session& session)
      : session_(session),
        provenance_{.command = command_line()},
        output_(*session.output, provenance_) {}

  KernelBuilder builder(const std::string& flags) const {
    BackendSetup setup = session_.settings.setup;
    setup.keys = spec(flags, "").keys;
    return KernelBuilder(setup);
  }

  // Problems whose builds fall into the same classes share a session, with one build of each class.
  void measure(FlagSeries& series) {
    const std::vector<Entry>& entries = session_.selected.entries;
    series.outcomes.resize(entries.size());
    for (const auto& [twins, problems] : classify(series)) {
      Session part{
          .settings = session_.settings, .command = session_.command, .build = session_.build};
      for (const size_t problem : problems) {
        part.selected.entries.push_back(entries[problem]);
        part.selected.positions.push_back(session_.selected.positions[problem]);
      }
      std::map<size_t, size_t> column_of;
      for (size_t build = 0; build < twins.size(); ++build) {
        if (twins[build] != build) continue;
        column_of[build] = part.backends.size();
        part.backends.push_back(spec(series.flags[build], series.labels[build]));
      }
      Progress progress;
      SessionResult result = run_session(part, progress);
      keep(result);
      for (size_t i = 0; i < problems.size(); ++i) {
        for (const size_t twin : twins) {
          series.outcomes[problems[i]].push_back(
              {twin, result.rows[i * column_of.size() + column_of[twin]]});
        }
      }
    }
  }

  ExitCode finish(std::string text) {
    output_.finish(rows_, provenance_);
    bool failed = false;
    for (const ResultRow& row : rows_) {
      if (row.status == Status::ok) continue;
      failed = failed || is_failure(row.status);
      text += fmt::format("{} with '{}': {}: {}\n", row.name(), row.backend, name_of(row.status),
                          row.note);
    }
    output_.path().empty() ? tell(text)
                           : print(text + "Results: " + output_.path().string() + '\n');
    if (failed) return ExitCode::failed_rows;
    if (std::ranges::count(rows_, Status::ok, &ResultRow::status) == 0) {
      throw Error("nothing was measured: every row is unsupported");
    }
    return ExitCode::done;
  }

 private:
  BackendSpec spec(const std::string& flags, const std::string& label) const {
    BackendSpec variant = session_.backends.front();
    variant.keys["flags"] = flags;
    variant.label = label;
    return variant;
  }

  // The problems, grouped by each build's twin.
  std::map<std::vector<size_t>, std::vector<size_t>> classify(const FlagSeries& series) const {
    const std::vector<Entry>& entries = session_.selected.entries;
    const size_t builds = series.flags.size();
    // A build that fails keeps its label in place of a hash, so that it gets a row of its own.
    std::vector<std::vector<std::string>> hashes(entries.size(), series.labels);
    compile_each(entries.size() * builds, [&](size_t index) {
      const Build built =
          builder(series.flags[index % builds]).build(entries[index / builds].problem);
      hashes[index / builds][index % builds] = KernelBuilder::machine_code_hash(built);
    });
    std::map<std::vector<size_t>, std::vector<size_t>> groups;
    for (size_t problem = 0; problem < entries.size(); ++problem) {
      std::vector<size_t> twins;
      for (const std::string& hash : hashes[problem]) {
        twins.push_back(std::ranges::find(hashes[problem], hash) - hashes[problem].begin());
      }
      groups[twins].push_back(problem);
    }
    return groups;
  }

  void keep(SessionResult& result) {
    for (ResultRow& row : result.rows) {
      row.index = std::ssize(rows_);
      rows_.push_back(row);
    }
    output_.add(result.rows);
    if (!provenance_.started.empty()) result.provenance.started = provenance_.started;
    result.provenance.backends.merge(provenance_.backends);
    provenance_ = result.provenance;
  }

  const Session& session_;
  Provenance provenance_;
  RunOutput output_;
  std::vector<ResultRow> rows_;
};

ExitCode ablate(AblateRequest& request) {
  if (request.options.backends.empty()) request.options.backends = {"compiled"};
  const Session session = make_session(request.selection, request.options);
  const BackendSpec& kernel = session.backends.front();
  if (session.backends.size() > 1 || kernel.name != "compiled" || kernel.keys.contains("flags") ||
      !kernel.executable.empty() || !kernel.environment.empty()) {
    throw Error("ablate takes one --backend compiled, without the keys flags, env and exe");
  }
  BackendSetup setup = session.settings.setup;
  setup.keys = kernel.keys;
  setup.keys["flags"] = request.base;
  KernelBuilder base(setup);
  const BackendFacts facts = base.describe();
  const std::vector<std::string> flags = whole_flags(base.expand(request.flags));
  if (flags.empty()) throw Error("there are no flags to try (see kernel-bench ablate --help)");

  FlagSeries added{{"none"}, {request.base}};
  FlagSeries dropped{{"all"}, {request.base + ' ' + join(flags, " ")}};
  for (const std::string& flag : flags) {
    std::vector<std::string> others = flags;
    std::erase(others, flag);
    added.labels.push_back("only " + flag);
    added.flags.push_back(request.base + ' ' + flag);
    dropped.labels.push_back("without " + flag);
    dropped.flags.push_back(request.base + ' ' + join(others, " "));
  }
  for (const std::string& notice : session.selected.notices) tell("Note: " + notice);
  Ablation ablation(session);
  tell(fmt::format("Compiling with each of {} added alone", counted(std::ssize(flags), "flag")));
  ablation.measure(added);
  tell("Compiling with each left out alone");
  ablation.measure(dropped);
  return ablation.finish(fmt::format("\n{}, on top of {}\n\n{}\n", facts.details.at("version"),
                                     facts.details.at("flags"),
                                     ablation_table(flags, added, dropped)));
}

}  // namespace

Command ablate_command() {
  const auto request = std::make_shared<AblateRequest>();
  std::vector<Option> options = {
      {.names = "--flags",
       .value_name = "SET",
       .help = "The flags to try: names of sets, or flags in quotes",
       .target = &request->flags,
       .required = true},
      {"--base", "SET", "The flags that every build has (default O3)", &request->base},
  };
  std::ranges::move(selection_options(request->selection), std::back_inserter(options));
  const std::vector<std::string> unsuited = {"--target",         "--device",    "--resume",
                                             "--fail_if_slower", "--threshold", "--Xiree_compile"};
  for (Option& option : run_options(request->options)) {
    if (option.names == "--backend") {
      option.help = "The compiler or source, as in compiled:cxx=clang++,source=FILE";
    }
    if (std::ranges::count(unsuited, option.names) == 0) options.push_back(std::move(option));
  }
  return {
      "ablate", "Show what each compiler flag is worth, added alone and left out alone",
      R"(kernel-bench ablate --dtype f32 --shape 512x512x512 --flags "-march=native -funroll-loops -ffast-math"
             kernel-bench ablate --flags native+wide+fast_math --dtype bf16 --shape 256x256x256 --backend compiled:cxx=clang++)",
      std::move(options), [request] { return ablate(*request); }};
}

}  // namespace kb
