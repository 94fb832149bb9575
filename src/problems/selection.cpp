#include "problems/selection.h"

#include <algorithm>
#include <unordered_map>

#include "problems/import/call.h"
#include "problems/pattern.h"
#include "problems/shape.h"
#include "problems/sources.h"
#include "problems/subset.h"
#include "support/hash.h"
#include "support/text.h"

namespace kb {
namespace {

constexpr Dtype kDefaultDtypes[] = {Dtype::f16, Dtype::bf16, Dtype::i8, Dtype::f32};

// The options that keep some problems by their layout or name.
class Filter {
 public:
  explicit Filter(const Selection& selection)
      : layouts_(option_values(selection.variants)), regex_(selection.config_regex) {
    for (std::string& layout : layouts_) layout = parse_layout(layout);
    if (!regex_.empty()) matches_ = start_matcher(regex_, "--config_regex");
  }

  bool keeps(const Problem& problem) const { return has_layout(problem) && has_name(problem); }

  void apply_to(std::vector<Entry>& entries) const {
    std::erase_if(entries, [&](const Entry& entry) { return !has_layout(entry.problem); });
    if (entries.empty()) {
      throw Error(
          "nothing is selected: no chosen problem has the layout {}; --shape MxNxK:{} adds one",
          join(layouts_, " or "), layouts_[0]);
    }
    const std::string example = entries[0].problem.name();
    std::erase_if(entries, [&](const Entry& entry) { return !has_name(entry.problem); });
    if (entries.empty()) {
      throw Error(
          "nothing is selected: --config_regex '{}' matches the start of no name, such as {}",
          regex_, example);
    }
  }

 private:
  bool has_layout(const Problem& problem) const {
    return layouts_.empty() || std::ranges::count(layouts_, problem.layout()) > 0;
  }
  bool has_name(const Problem& problem) const { return !matches_ || matches_(problem.name()); }

  std::vector<std::string> layouts_;
  std::string regex_;
  Matcher matches_;
};

// Expands listed problems into distinct entries, under the options that change a problem.
class Expansion {
 public:
  Expansion(const Selection& selection, const Filter& filter, Selected& selected)
      : selection_(selection),
        filter_(filter),
        selected_(selected),
        named_dtypes_(parse_dtypes(selection.dtypes)),
        epilogue_(parse_epilogue(selection.epilogue)),
        combinations_(selection.settings.combinations()) {
    if (selection.batch_count) Problem{.batch = *selection.batch_count}.validate();
  }

  void add_all(const std::vector<Listed>& problems) {
    const bool named = !named_dtypes_.empty();
    const auto is_batch = [](const Listed& listed) { return listed.entry.problem.batch > 1; };
    has_batches_ = !selection_.batch_count && std::ranges::any_of(problems, is_batch);
    has_alternatives_ =
        selected_.is_workload && (named_dtypes_.size() > 1 || combinations_.size() > 1 ||
                                  (!named && !std::ranges::all_of(problems, &Listed::has_dtype)));
    known_.reserve(problems.size());
    for (const Dtype dtype : named ? std::span<const Dtype>(named_dtypes_) : kDefaultDtypes) {
      for (const Listed& listed : problems) {
        if (named || !listed.has_dtype) add(listed, dtype);
      }
    }
    for (const Listed& listed : problems) {
      if (!named && listed.has_dtype) add(listed, listed.entry.problem.dtype());
    }
    if (selected_.alternatives.size() == 1) selected_.alternatives.clear();
  }

 private:
  void add(const Listed& listed, Dtype dtype) {
    const bool was_named = !named_dtypes_.empty();
    Problem problem = listed.in_dtype(dtype);
    if (selection_.raw_accumulators) {
      problem.c.format = accumulator_of(dtype);
      if (accumulator_of(dtype) == dtype) {
        if (!was_named && !listed.has_dtype) return;
        return notice(
            fmt::format("{} is left out: with --raw_accumulators it is the default case again",
                        name_of(dtype)));
      }
    }
    if (selection_.batch_count) {
      if (problem.batch != 1) notice("--batch_count replaces the batches in the file");
      problem.batch = *selection_.batch_count;
      if (problem.batch == 1) problem.a.broadcast = problem.b.broadcast = false;
    }
    if (!selection_.epilogue.empty()) {
      if (!problem.epilogue.empty()) notice("--epilogue replaces the epilogues in the file");
      problem.epilogue = epilogue_;
    }
    if (listed.is_imported && approximate_factors(problem, dtype)) {
      notice(fmt::format("in {}, {}", name_of(dtype), describe(Approximation::factors)));
    }
    const bool is_one_of_dtypes = was_named ? named_dtypes_.size() > 1 : !listed.has_dtype;
    std::unordered_set<Problem, ProblemHash, SameRow> added;  // Calls must not count twice.
    for (const Combination& combination : combinations_) {
      std::optional<Problem> changed = with_settings(problem, combination);
      if (!changed) continue;
      if (has_alternatives_) {
        add_to_alternative(*changed, is_one_of_dtypes ? name_of(dtype) : "", combination.label);
      }
      if (combinations_.size() > 1 && !added.insert(*changed).second) continue;
      Entry entry = listed.entry;
      entry.problem = std::move(*changed);
      merge(std::move(entry), listed.is_calls);
    }
  }

  // Nothing if the result is left out. A problem that the filter drops anyway is no error.
  std::optional<Problem> with_settings(const Problem& listed, const Combination& combination) {
    Problem problem = listed;
    try {
      combination.apply_to(problem);
      for (const auto& [setting, text] : combination.values) {
        const std::string before = setting->suffix(listed);
        if (before.empty() || before == setting->suffix(problem)) continue;
        notice(fmt::format("--{} replaces the values in the file", setting->key));
      }
      if (has_batches_ && problem.batch == 1 && (problem.a.broadcast || problem.b.broadcast)) {
        notice("--broadcast changes only the problems that are batches");
        problem.a.broadcast = problem.b.broadcast = false;
      }
      if (const std::string conflict = problem.dtype_conflict();
          !conflict.empty() && named_dtypes_.empty()) {
        notice(fmt::format("{} is left out: {}", name_of(problem.dtype()), conflict));
        return std::nullopt;
      }
      problem.validate();
      return problem;
    } catch (const Error& failure) {
      if (!filter_.keeps(problem)) return std::nullopt;
      throw Error("{}: {}", listed.name(), failure.what());
    }
  }

  void add_to_alternative(const Problem& problem, std::string_view dtype, std::string label) {
    if (!dtype.empty()) label = fmt::format("{}{}{}", dtype, label.empty() ? "" : ", ", label);
    std::vector<Alternative>& all = selected_.alternatives;
    const auto found = std::ranges::find(all, label, &Alternative::label);
    (found != all.end() ? *found : all.emplace_back(Alternative{label})).problems.insert(problem);
  }

  void merge(Entry entry, bool is_calls) {
    std::vector<Entry>& entries = selected_.entries;
    const auto [found, is_new] = known_.try_emplace(entry.problem, Known{entries.size(), is_calls});
    if (is_new) {
      limit_.count(entry.problem);
      return entries.push_back(std::move(entry));
    }
    Known& known = found->second;
    merge_counts(entries[known.position], entry.count, entry.layers, is_calls && known.is_calls);
    known.is_calls |= is_calls;
  }

  void notice(std::string text) {
    constexpr size_t kMostNotices = 100;
    std::vector<std::string>& notices = selected_.notices;
    if (notices.size() < kMostNotices && std::ranges::count(notices, text) == 0) {
      notices.push_back(std::move(text));
    }
  }

  struct Known {
    size_t position;
    bool is_calls;
  };
  const Selection& selection_;
  const Filter& filter_;
  Selected& selected_;
  std::vector<Dtype> named_dtypes_;
  Epilogue epilogue_;
  std::vector<Combination> combinations_;
  bool has_batches_ = false;  // Among the listed problems.
  bool has_alternatives_ = false;
  std::unordered_map<Problem, Known, ProblemHash, SameRow> known_;
  ProblemLimit limit_;
};

Shard parse_shard(const std::string& text) {
  if (text.empty()) return {};
  const size_t slash = std::min(text.find('/'), text.size() - 1);
  Shard shard{parse_integer(trim(text.substr(0, slash))).value_or(0),
              parse_integer(trim(text.substr(slash + 1))).value_or(0)};
  if (shard.part >= 1 && shard.part <= shard.parts) return shard;
  throw Error("--shard: '{}' is not K/N with K from 1 to N, such as 2/4", text);
}

std::set<std::string> fields_without_option(const Selection& selection) {
  std::set<std::string> keys;
  if (selection.dtypes.empty()) keys.insert("dtype");
  for (const Field& setting : problem_settings()) {
    if (selection.settings[setting.key].empty()) keys.emplace(setting.key);
  }
  return keys;
}

void keep_only(std::vector<Entry>& entries, const std::vector<int64_t>& positions) {
  std::vector<Entry> kept;
  kept.reserve(positions.size());
  for (const int64_t position : positions) kept.push_back(std::move(entries[position]));
  entries = std::move(kept);
}

std::string selection_hash(const std::vector<Entry>& entries) {
  std::string names;
  for (const Entry& entry : entries) {
    names.append(entry.problem.name()).append(name_of(entry.problem.result())) += '\n';
  }
  return hash_text(names);
}

}  // namespace

std::vector<Dtype> parse_dtypes(const std::vector<std::string>& texts) {
  std::vector<Dtype> dtypes;
  for (const std::string& name : option_values(texts)) {
    const std::optional<Dtype> dtype = find_dtype(lower_case(name));
    if (!dtype || *dtype == Dtype::i32) {
      throw Error("unknown dtype '{}'; choose from {}", name, operand_dtype_names());
    }
    if (std::ranges::count(dtypes, *dtype) == 0) dtypes.push_back(*dtype);
  }
  if (dtypes.empty() && !texts.empty()) {
    throw Error("--dtype needs one of {}", operand_dtype_names());
  }
  return dtypes;
}

Selected select_problems(const Selection& selection) {
  Selected selected{.shard = parse_shard(selection.shard)};
  if (selection.max_kernels.value_or(1) < 1) throw Error("--max_kernels must be at least 1");
  const Filter filter(selection);
  Expansion expansion(selection, filter, selected);
  ProblemSet listed = gather_problems(selection);
  selected.is_workload = listed.is_workload;
  selected.weight_bytes = listed.weight_bytes;
  if (std::ranges::any_of(listed.problems, &Listed::is_imported)) {
    selected.imported_fields = fields_without_option(selection);
  }
  selected.files = std::move(listed.files);
  expansion.add_all(listed.problems);

  std::vector<Entry>& entries = selected.entries;
  if (entries.empty()) {
    throw Error("nothing is selected{}{}", selected.notices.empty() ? "" : ": ",
                join(selected.notices, "; "));
  }
  selected.notices.insert(selected.notices.begin(), listed.notices.begin(), listed.notices.end());
  filter.apply_to(entries);
  if (selection.max_kernels) keep_only(entries, spread_over_tags(entries, *selection.max_kernels));

  Shard& shard = selected.shard;
  shard.total_problems = std::ssize(entries);
  shard.selection_hash = selection_hash(entries);
  selected.positions = balanced_part(entries, shard.part, shard.parts);
  keep_only(entries, selected.positions);
  if (entries.empty()) {
    throw Error("nothing is selected: shard {} is empty, there being only {}", selection.shard,
                counted(shard.total_problems, "problem"));
  }
  return selected;
}

}  // namespace kb
