#include "cli/sweep_file.h"

#include <algorithm>
#include <cctype>
#include <functional>

#include "cli/run_options.h"
#include "cli/selection_options.h"
#include "cli/toml_keys.h"
#include "support/hash.h"
#include "support/text.h"
#include "support/toml.h"
#include "support/utf8.h"

namespace kb {
namespace {

constexpr int64_t kSweepFormat = 1;
constexpr uintmax_t kMaxSweepBytes = 1 << 20;

// The keys of a suite, which at the top of the file are the defaults of every suite.
struct SuiteKeys {
  Selection selection;
  RunOptions run;
  std::vector<std::string> threads = {"all"};

  std::vector<Option> options() {
    std::vector<Option> all = selection_options(selection);
    std::ranges::move(run_options(run), std::back_inserter(all));
    std::erase_if(all, [](const Option& option) {
      const std::string name = split(option.names, ",").back();
      return name == "--output" || name == "--resume" || name == "--shard" || name == "--threads" ||
             name == "--fail_if_slower";
    });
    all.push_back({.names = "--threads", .target = &threads});
    return all;
  }
};

// Adds the table's place to an Error from `action`.
auto within(const toml::table& table, const auto& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw error_at(table.source(), error.what());
  }
}

std::vector<const toml::table*> tables_in(const toml::table& parent, std::string_view key) {
  const toml::node* const node = parent.get(key);
  if (node == nullptr) return {};
  if (node->is_table()) return {node->as_table()};
  if (!node->is_array_of_tables()) {
    throw error_at(node->source(), fmt::format("{} must be a table, in double brackets", key));
  }
  std::vector<const toml::table*> tables;
  for (const toml::node& item : *node->as_array()) tables.push_back(item.as_table());
  return tables;
}

void check_applies(Expectation& expectation, const Session& session) {
  std::vector<std::string> labels;
  for (const BackendSpec& spec : session.backends) labels.push_back(spec.label);
  if (expectation.over.empty()) expectation.over = labels.front();
  for (const std::string& label : {expectation.backend, expectation.over}) {
    if (label.empty() || std::ranges::count(labels, label) > 0) continue;
    throw Error("no backend has the label '{}'; the labels are: {}", label, join(labels, ", "));
  }
  if (!expectation.max_rms_error && !expectation.min_speedup && !expectation.min_roofline_percent) {
    throw Error("an expectation needs max_rms_error, min_speedup or min_roofline_percent");
  }
  if (expectation.min_speedup && (labels.size() == 1 || expectation.backend == expectation.over)) {
    throw Error(
        "min_speedup needs two backends: `backend`, and the one that it is faster than, `over`");
  }
  for (const Dtype dtype : parse_dtypes(std::exchange(expectation.dtypes, {}))) {
    expectation.dtypes.emplace_back(name_of(dtype));
  }
  const auto is_covered = [&](const Entry& entry) { return expectation.covers(entry.problem); };
  if (std::ranges::none_of(session.selected.entries, is_covered)) {
    throw Error("this expectation fits none of the suite's problems, such as {}",
                session.selected.entries.front().problem.name());
  }
}

Expectation read_expectation(const toml::table& table, const Session& session) {
  Expectation expectation;
  read_keys(table,
            {{.names = "--backend", .target = &expectation.backend},
             {.names = "--names", .target = &expectation.names},
             {.names = "--dtype,--dtypes", .target = &expectation.dtypes},
             {.names = "--cpu_flags", .target = &expectation.cpu_flags},
             {.names = "--max_rms_error", .target = &expectation.max_rms_error},
             {.names = "--min_roofline_percent", .target = &expectation.min_roofline_percent},
             {.names = "--min_speedup", .target = &expectation.min_speedup},
             {.names = "--over", .target = &expectation.over}},
            {});
  within(table, [&] { check_applies(expectation, session); });
  return expectation;
}

SweepPart make_part(const std::string& name, SuiteKeys keys, const std::string& threads) {
  keys.run.threads = parse_integer(threads);
  if (!keys.run.threads && threads != "all") {
    throw Error("threads must be numbers or \"all\", not '{}'", threads);
  }
  SweepPart part{name, make_session(keys.selection, keys.run), keys.run.backends};
  if (part.specs.empty()) part.specs = {part.session.backends.front().label};
  const auto is_plain = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '-' || byte > 127;
  };
  std::ranges::replace_if(part.name, std::not_fn(is_plain), '_');
  if (keys.threads.size() > 1) part.name += "_threads_" + threads;
  return part;
}

// Rows are told apart by identity alone, so one identity must not stand for two backends.
void check_distinct(const SweepPart& part, const std::vector<SweepPart>& earlier_parts) {
  const Session& session = part.session;
  for (const SweepPart& earlier : earlier_parts) {
    if (earlier.name == part.name) throw Error("two suites would be stored as {}.csv", part.name);
    const MeasureSettings& settings = earlier.session.settings;
    if (settings.setup.threads != session.settings.setup.threads ||
        settings.setup.target != session.settings.setup.target ||
        settings.setup.cache != session.settings.setup.cache) {
      continue;
    }
    for (size_t i = 0; i < session.backends.size(); ++i) {
      const auto& others = earlier.session.backends;
      const auto twin = std::ranges::find(others, session.backends[i].label, &BackendSpec::label);
      if (twin == others.end() || earlier.specs[twin - others.begin()] == part.specs[i]) continue;
      const auto& entries = session.selected.entries;
      const auto shared = std::ranges::find_first_of(entries, earlier.session.selected.entries,
                                                     SameRow(), &Entry::problem, &Entry::problem);
      if (shared == entries.end()) continue;
      throw Error(
          "the suite {} measures {} under the label '{}' too, with another backend; give "
          "each its own label",
          earlier.name, shared->problem.name(), twin->label);
    }
  }
}

void add_parts(SweepFile& file, const toml::table& table, const std::string& name,
               const SuiteKeys& keys) {
  if (keys.threads.empty()) throw error_at(table.source(), "threads is an empty list");
  for (const std::string& threads : keys.threads) {
    SweepPart part = within(table, [&] { return make_part(name, keys, threads); });
    within(table, [&] { check_distinct(part, file.parts); });
    for (const toml::table* expect : tables_in(table, "expect")) {
      part.expectations.push_back(read_expectation(*expect, part.session));
    }
    file.parts.push_back(std::move(part));
  }
}

toml::table parse_sweep(const Path& path) {
  if (std::error_code no_size;
      std::filesystem::file_size(path, no_size) > kMaxSweepBytes && !no_size) {
    throw Error("{} is larger than the limit of 1 MiB for a sweep file", path.string());
  }
  const std::string text = read_file(path);
  try {
    toml::table table = parse_toml(utf8_text(text, path.string()), path.string());
    if (table.empty()) throw Error("{} is empty", path.string());
    if (table["version"].value_or(kSweepFormat) > kSweepFormat) {
      throw error_at(table.get("version")->source(), "this version needs a later kernel-bench");
    }
    return table;
  } catch (const toml::parse_error& failure) {
    throw error_at(failure.source(), failure.description());
  }
}

Path history_folder(const std::string& written, const Path& file) {
  const char* const home = std::getenv("HOME");
  if (written.starts_with("~/") && home != nullptr) return home + written.substr(1);
  if (!written.empty()) return (file.parent_path() / written).lexically_normal();
  // An installed file's folder is read-only, and two files may share a name.
  return state_directory() / "sweeps" /
         fmt::format("{}-{:.8}", file.stem().string(), hash_text(file.string()));
}

}  // namespace

SweepFile read_sweep_file(const Path& path) {
  const toml::table root = parse_sweep(path);
  const Path place =
      std::filesystem::canonical(std::filesystem::absolute(path).parent_path()) / path.filename();
  std::filesystem::current_path(place.parent_path());

  SweepFile file;
  SuiteKeys defaults;
  std::string history;
  std::optional<int64_t> version;
  std::vector<Option> options = defaults.options();
  options.insert(options.end(), {{.names = "--version", .target = &version},
                                 {.names = "--history", .target = &history},
                                 {.names = "--study", .target = &file.is_study},
                                 {.names = "--budget_minutes", .target = &file.budget_minutes},
                                 {.names = "--keep_runs", .target = &file.keep_runs}});
  read_keys(root, options, {"suite", "expect"});
  if (file.keep_runs.value_or(1) < 1) throw error_at(root.source(), "keep_runs must be 1 or more");
  file.history = history_folder(history, place);

  const std::vector<const toml::table*> suites = tables_in(root, "suite");
  if (suites.empty()) add_parts(file, root, "results", defaults);
  if (!suites.empty() && root.contains("expect")) {
    throw error_at(root.get("expect")->source(), "write [[suite.expect]], below its suite");
  }
  for (size_t i = 0; i < suites.size(); ++i) {
    SuiteKeys keys = defaults;
    std::string name;
    options = keys.options();
    options.push_back({.names = "--name", .target = &name});
    read_keys(*suites[i], options, {"expect"});
    add_parts(file, *suites[i], name.empty() ? fmt::format("suite_{}", i + 1) : name, keys);
  }
  return file;
}

}  // namespace kb
