#include "problems/selection.h"

#include <algorithm>
#include <unordered_map>

#include "problems/pattern.h"
#include "problems/shape.h"
#include "problems/sources.h"
#include "problems/subset.h"
#include "support/hash.h"
#include "support/text.h"

namespace kb {
namespace {

constexpr Dtype kDefaultDtypes[] = {Dtype::f16, Dtype::bf16, Dtype::i8, Dtype::f32};

// Turns listed problems into distinct entries, under the options that change a problem.
class Expansion {
 public:
  Expansion(const Selection& selection, Selected& selected)
      : selection_(selection),
        selected_(selected),
        named_dtypes_(parse_dtypes(selection.dtypes)),
        epilogue_(parse_epilogue(selection.epilogue)) {
    if (selection.batch_count) Problem{.batch = *selection.batch_count}.validate();
  }

  void add_all(const std::vector<Listed>& problems) {
    const bool named = !named_dtypes_.empty();
    for (const Dtype dtype : named ? std::span<const Dtype>(named_dtypes_) : kDefaultDtypes) {
      for (const Listed& listed : problems) {
        if (named || !listed.has_dtype) add(listed, dtype);
      }
    }
    for (const Listed& listed : problems) {
      if (!named && listed.has_dtype) add(listed, listed.entry.problem.dtype());
    }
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
    }
    if (!selection_.epilogue.empty()) {
      if (!problem.epilogue.empty()) notice("--epilogue replaces the epilogues in the file");
      problem.epilogue = epilogue_;
    }
    if (const std::string conflict = problem.dtype_conflict(); !conflict.empty() && !was_named) {
      return notice(fmt::format("{} is left out: {}", name_of(dtype), conflict));
    }
    problem.validate();
    merge({std::move(problem), listed.entry.tag, listed.entry.count}, listed.is_calls);
  }

  void merge(Entry entry, bool is_calls) {
    std::vector<Entry>& entries = selected_.entries;
    const auto [found, is_new] = known_.try_emplace(entry.problem, Known{entries.size(), is_calls});
    if (is_new) {
      entries.push_back(std::move(entry));
      return check_problem_count(entries.size());
    }
    Known& known = found->second;
    int64_t& count = entries[known.position].count;
    count = is_calls && known.is_calls ? checked_count(static_cast<double>(count + entry.count))
                                       : std::max(count, entry.count);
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
  Selected& selected_;
  std::vector<Dtype> named_dtypes_;
  Epilogue epilogue_;
  std::unordered_map<Problem, Known, ProblemHash> known_;
};

Shard parse_shard(const std::string& text) {
  if (text.empty()) return {};
  const size_t slash = std::min(text.find('/'), text.size() - 1);
  Shard shard{parse_integer(trim(text.substr(0, slash))).value_or(0),
              parse_integer(trim(text.substr(slash + 1))).value_or(0)};
  if (shard.part >= 1 && shard.part <= shard.parts) return shard;
  throw Error("--shard: '{}' is not K/N with K from 1 to N, such as 2/4", text);
}

void filter_entries(std::vector<Entry>& entries, const Selection& selection) {
  std::vector<std::string> layouts = option_values(selection.variants);
  for (std::string& layout : layouts) layout = parse_layout(layout);
  if (!layouts.empty()) {
    std::erase_if(entries, [&](const Entry& entry) {
      return std::ranges::count(layouts, entry.problem.layout()) == 0;
    });
    if (entries.empty()) {
      throw Error(
          "nothing is selected: no chosen problem has the layout {}; --shape MxNxK:{} adds one",
          join(layouts, " or "), layouts[0]);
    }
  }
  if (!selection.config_regex.empty()) {
    const auto matches = start_matcher(selection.config_regex, "--config_regex");
    const std::string example = entries[0].problem.name();
    std::erase_if(entries, [&](const Entry& entry) { return !matches(entry.problem.name()); });
    if (entries.empty()) {
      throw Error(
          "nothing is selected: --config_regex '{}' matches the start of no name, such as {}",
          selection.config_regex, example);
    }
  }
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
      throw Error("unknown dtype '{}'; choose from f16, bf16, i8, f32, f64", name);
    }
    if (std::ranges::count(dtypes, *dtype) == 0) dtypes.push_back(*dtype);
  }
  if (dtypes.empty() && !texts.empty()) throw Error("--dtype needs one of f16, bf16, i8, f32, f64");
  return dtypes;
}

Selected select_problems(const Selection& selection) {
  Selected selected{.shard = parse_shard(selection.shard)};
  if (selection.max_kernels.value_or(1) < 1) throw Error("--max_kernels must be at least 1");
  Expansion expansion(selection, selected);
  ProblemSet listed = gather_problems(selection);
  selected.is_workload = listed.is_workload;
  selected.files = std::move(listed.files);
  expansion.add_all(listed.problems);

  std::vector<Entry>& entries = selected.entries;
  if (entries.empty()) {
    throw Error("nothing is selected{}{}", selected.notices.empty() ? "" : ": ",
                join(selected.notices, "; "));
  }
  selected.notices.insert(selected.notices.begin(), listed.notices.begin(), listed.notices.end());
  filter_entries(entries, selection);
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
