// Every reader of problems, and the CSV reader under them. An Error is a right answer to bad
// input; a crash, a hang, another exception or a broken promise is a finding.

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "problems/selection.h"
#include "problems/toml_set.h"
#include "support/csv.h"
#include "support/utf8.h"

namespace kb {
namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

void check_cell_round_trip(const std::string& cell) {
  const std::string table = "key,cell\n" + csv_line({"row", cell});
  CsvReader reader(table, "table", {"key", "cell"});
  require(reader.next() && reader.text(1) == as_utf8(cell) && !reader.next());
}

void check_selection(const Selection& selection) {
  Selected selected;
  try {
    selected = select_problems(selection);
  } catch (const Error&) {
    return;
  }
  for (const Entry& entry : selected.entries) {
    entry.problem.validate();
    require(entry.count >= 1 && entry.problem.bytes() > 0);
  }
  if (selected.entries.size() > 100) return;
  const ProblemSet again = read_toml_set(toml_set_text(selected.entries, true), "set");
  require(again.problems.size() == selected.entries.size());
  for (size_t i = 0; i < again.problems.size(); ++i) {
    const Entry& entry = again.problems[i].entry;
    require(entry.problem == selected.entries[i].problem &&
            entry.count == selected.entries[i].count && entry.layers == selected.entries[i].layers);
  }
}

}  // namespace
}  // namespace kb

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string text(reinterpret_cast<const char*>(data), size);
  // Nested batch files stay within the scratch folder.
  if (text.find('/', text.find("--batch")) != std::string::npos) return 0;
  static const std::string file = fmt::format("input-{}", getpid());
  unlink(file.c_str());  // Truncating would make the file system write it to disk.
  std::ofstream(file, std::ios::binary) << text;
  kb::check_selection(
      {.dtypes = std::vector<std::string>(size % 2, "bf16"), .problem_files = {file}});
  if (size < 40) {
    kb::check_selection({.shapes = {text}});
    kb::check_selection({.shapes = {"1x2x3"}, .epilogue = text});
    kb::check_selection({.shapes = {"1x2x3"}, .shard = text});
    for (const kb::Field& setting : kb::problem_settings()) {
      kb::Selection selection{.shapes = {"3x2x4", "1+2x2x4:TN"}};
      selection.settings[setting.key] = {text};
      kb::check_selection(selection);
    }
  }
  kb::check_cell_round_trip(text);
  return 0;
}
