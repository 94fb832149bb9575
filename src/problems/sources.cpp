#include "problems/sources.h"

#include <algorithm>
#include <set>

#include "problems/catalogue.h"
#include "problems/import/import.h"
#include "problems/pattern.h"
#include "problems/shape.h"
#include "problems/weights.h"
#include "support/escape.h"
#include "support/text.h"

namespace kb {
namespace {

using TagSet = std::set<std::string>;

struct ChosenTags {
  TagSet of_files;
  TagSet built_in;
};

std::optional<Input> named_weights(const Selection& selection) {
  const Combination first = selection.settings.combinations().front();
  if (!first.sets("weights_in")) return std::nullopt;
  Problem problem;
  first.apply_to(problem);
  return problem.weights_in;
}

ProblemSet import_files(const Selection& selection, ProblemLimit& limit) {
  ImportOptions options{.column_major = selection.column_major,
                        .dtype_is_replaced = !selection.dtypes.empty(),
                        .settings = selection.settings};
  for (const std::string& text : option_values(selection.tokens)) {
    const int64_t tokens = parse_size(text).value_or(0);
    if (tokens == 0) throw Error("--tokens: '{}' is not a positive whole number", text);
    if (std::ranges::count(options.tokens, tokens) == 0) options.tokens.push_back(tokens);
  }
  ProblemSet all;
  bool has_model = false;
  bool has_table = false;
  for (const std::string& file : selection.problem_files) {
    auto [set, format] = import_problems(file, options);
    has_model |= format == ImportFormat::model_config;
    has_table |= format == ImportFormat::csv || format == ImportFormat::rocm_results;
    all.is_workload |= set.is_workload;
    if (set.is_workload) {
      all.weight_bytes +=
          weight_bytes(set.problems, parse_dtypes(selection.dtypes), named_weights(selection));
    }
    for (const Listed& listed : set.problems) limit.count(listed.entry.problem);
    all.problems.reserve(all.problems.size() + set.problems.size());
    std::ranges::move(set.problems, std::back_inserter(all.problems));
    std::ranges::move(set.notices, std::back_inserter(all.notices));
    std::ranges::move(set.files, std::back_inserter(all.files));
    all.files.emplace_back(file == "-" ? "/dev/stdin" : file);
  }
  if (!options.tokens.empty() && !has_model) {
    throw Error("--tokens needs a model's config.json in --problems");
  }
  if (options.column_major && !has_table) throw Error("--column_major needs a CSV in --problems");
  return all;
}

// A tag is looked for in the files first, and in the catalogue only if they lack it.
ChosenTags choose_tags(const Selection& selection, const TagSet& file_tags) {
  ChosenTags chosen;
  const auto choose = [&](const auto& matches) {
    bool found = false;
    for (const std::string& tag : file_tags) {
      if (matches(tag)) found = true, chosen.of_files.insert(tag);
    }
    if (found) return true;
    for (const BuiltInSet& set : catalogue()) {
      if (matches(set.tag)) found = true, chosen.built_in.insert(set.tag);
    }
    return found;
  };
  const auto choices = [&] {
    constexpr size_t kMostShown = 40;
    std::vector<std::string> tags = {"all"};
    for (const BuiltInSet& set : catalogue()) tags.push_back(set.tag);
    tags.insert(tags.end(), file_tags.begin(), file_tags.end());
    if (tags.size() > kMostShown) tags.resize(kMostShown), tags.emplace_back("...");
    return printable_line(join(tags, ", "));
  };

  for (const std::string& text : selection.tags) {
    if (choose([&](const std::string& tag) { return tag == text; })) continue;
    for (const std::string& wanted : option_values({lower_case(text)})) {
      if (wanted == "all") {
        for (const BuiltInSet& set : catalogue()) chosen.built_in.insert(set.tag);
      } else if (!choose([&](const std::string& tag) { return lower_case(tag) == wanted; })) {
        throw Error("unknown tag '{}'; choose from {}", wanted, choices());
      }
    }
  }
  if (!selection.tag_regex.empty() && !choose(start_matcher(selection.tag_regex, "--tag_regex"))) {
    throw Error("--tag_regex '{}' matches the start of no tag; the tags are {}",
                selection.tag_regex, choices());
  }
  return chosen;
}

}  // namespace

std::vector<std::string> option_values(const std::vector<std::string>& texts) {
  std::vector<std::string> values;
  for (std::string text : texts) {
    bool in_braces = false;
    for (char& c : text) {
      in_braces = c == '{' || (in_braces && c != '}');
      if (!in_braces && (c == ',' || c == ' ')) c = '\n';
    }
    std::ranges::move(split(text, "\n"), std::back_inserter(values));
  }
  return values;
}

ProblemSet gather_problems(const Selection& selection) {
  ProblemLimit limit;
  ProblemSet all = import_files(selection, limit);
  TagSet file_tags;
  for (const Listed& listed : all.problems) file_tags.insert(listed.entry.tag);
  ChosenTags chosen = choose_tags(selection, file_tags);
  const bool names_nothing = selection.tags.empty() && selection.tag_regex.empty() &&
                             selection.shapes.empty() && selection.problem_files.empty();

  if (!chosen.of_files.empty()) {
    std::erase_if(all.problems, [&](const Listed& listed) {
      return !chosen.of_files.contains(listed.entry.tag);
    });
  }
  std::vector<Listed> built_in;
  for (const auto& [tag, set] : catalogue()) {
    const bool by_default = names_nothing && (tag == "square" || !selection.config_regex.empty());
    if (by_default || chosen.built_in.contains(tag)) {
      built_in.insert(built_in.end(), set.problems.begin(), set.problems.end());
    }
  }
  all.problems.insert(all.problems.begin(), built_in.begin(), built_in.end());
  for (const std::string& text : option_values(selection.shapes)) {
    for (const Problem& shape : parse_shapes(text)) {
      limit.count(shape);
      all.problems.push_back({{shape, "custom"}});
    }
  }
  return all;
}

}  // namespace kb
