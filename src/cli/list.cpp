#include <functional>
#include <memory>

#include "cli/command.h"
#include "cli/selection_options.h"
#include "measure/availability.h"
#include "problems/catalogue.h"
#include "problems/toml_set.h"
#include "support/csv.h"
#include "support/table.h"
#include "support/text.h"

namespace kb {
namespace {

struct ListRequest {
  Selection selection;
  std::string format;
  std::string output;
  bool tags = false;
  bool backends = false;

  bool to_stdout() const { return output.empty() || output == "-" || output == "/dev/stdout"; }
};

// Scripts may count on the places of the columns, so the settings come after the intensity.
std::string problem_table(const std::vector<Entry>& entries) {
  const std::span<const Field> settings = problem_settings();
  const std::span<const Field> plain(problem_fields().data(), settings.data());
  const auto cells = [](std::span<const Field> fields, const auto& cell_of) {
    std::string line;
    for (const Field& field : fields) line.append(cell_of(field)) += ',';
    return line;
  };
  const auto title = std::mem_fn(&Field::key);
  std::string text = fmt::format("tag,name,{}count,arithmetic_intensity,{}layers\n",
                                 cells(plain, title), cells(settings, title));
  for (const Entry& entry : entries) {
    const auto value = [&](const Field& field) { return field.text(entry.problem); };
    text += fmt::format("{},{},{}{},{:.4f},{}{}\n", csv_cell(entry.tag), entry.problem.name(),
                        cells(plain, value), entry.count, entry.problem.arithmetic_intensity(),
                        cells(settings, value), entry.layers);
  }
  return text;
}

std::string tag_table() {
  Table table({{"tag"}, {"problems", Table::Align::right}, {"description"}});
  for (const auto& [tag, set] : catalogue()) {
    table.add({tag, std::to_string(set.problems.size()), set.description});
  }
  return table.text();
}

std::string backend_table() {
  Table table({{"backend"}, {"available"}, {"targets"}, {"description"}});
  for (const BackendKind& kind : backend_kinds()) {
    const std::string name(kind.name);
    const std::string reason = unavailable_reason(kind);
    table.add({name, reason.empty() ? "yes" : "no",
               kind.targets == "*" ? "any" : std::string(kind.targets), std::string(kind.summary)});
    if (!kind.keys.empty()) table.add({"", "", "", "keys: " + join(split(kind.keys, " "), ", ")});
    if (!reason.empty()) table.add({"", "", "", "not available: " + reason});
  }
  return table.text();
}

std::string listing(const ListRequest& request) {
  if (request.tags || request.backends) {
    return (request.tags ? tag_table() : "") + (request.backends ? backend_table() : "");
  }
  const Selected selected = select_problems(request.selection);
  if (!request.to_stdout()) refuse_to_replace(request.output, selected.files);
  for (const std::string& notice : selected.notices) tell(notice);
  const bool as_toml = request.format.empty() ? lower_case(request.output).ends_with(".toml")
                                              : request.format == "toml";
  return as_toml ? toml_set_text(selected.entries, selected.is_workload)
                 : problem_table(selected.entries);
}

}  // namespace

Command list_command() {
  const auto request = std::make_shared<ListRequest>();
  std::vector<Option> options = {
      {"--format",
       "csv|toml",
       "A table, or a set for --problems (default: by the name of -o)",
       &request->format,
       {"csv", "toml"}},
      {"-o,--output", "FILE", "Write there instead of to stdout", &request->output},
      {"--tags", "", "Show the built-in sets", &request->tags},
      {"--backends", "", "Show the backends, and why one is not available", &request->backends},
  };
  for (Option& option : selection_options(request->selection)) options.push_back(std::move(option));
  return {"list", "Show the selected problems, the tags or the backends",
          R"(kernel-bench list --tag all --dtype bf16
             kernel-bench list --problems onednn.log -o workload.toml
             kernel-bench list --backends)",
          std::move(options), [request] {
            const std::string text = listing(*request);
            request->to_stdout() ? print_csv(text) : replace_file(request->output, text);
            return ExitCode::done;
          }};
}

}  // namespace kb
