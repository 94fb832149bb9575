#include "problems/catalogue.h"

#include "problems/toml_set.h"
#include "support/embedded.h"

namespace kb {

std::span<const EmbeddedFile> catalogue_files();

const std::vector<BuiltInSet>& catalogue() {
  static const std::vector<BuiltInSet> sets = [] {
    std::vector<BuiltInSet> read;
    for (const auto& [name, text] : catalogue_files()) {
      read.push_back({Path(name).stem().string(), read_toml_set(text, name)});
    }
    return read;
  }();
  return sets;
}

std::vector<std::string> catalogue_tags_of(const Problem& problem) {
  std::vector<std::string> tags;
  for (const auto& [tag, set] : catalogue()) {
    for (const Listed& listed : set.problems) {
      const Problem& p = listed.entry.problem;
      if (std::tie(p.m, p.n, p.k) == std::tie(problem.m, problem.n, problem.k) &&
          p.layout() == problem.layout()) {
        tags.push_back(tag);
      }
    }
  }
  return tags;
}

}  // namespace kb
