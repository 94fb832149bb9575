#include <fmt/core.h>

#include "backends/registry.h"
#include "cli/command.h"
#include "problems/catalogue.h"
#include "support/text.h"

namespace kb {
namespace {

std::vector<std::string> known_values(const Option& option) {
  std::vector<std::string> values = option.choices;
  if (option.names.starts_with("--dtype")) {
    for (const Dtype dtype : kOperandDtypes) values.emplace_back(name_of(dtype));
  } else if (option.names == "--tag") {
    values.emplace_back("all");
    for (const BuiltInSet& set : catalogue()) values.push_back(set.tag);
  } else if (values.empty() && option.value_name.find('|') != std::string::npos) {
    values = split(option.value_name, "|");
  } else if (option.names == "--backend") {
    for (const BackendKind& kind : backend_kinds()) values.emplace_back(kind.name);
  }
  return values;
}

ExitCode print_completion() {
  std::string commands;
  std::string option_cases;
  std::string value_cases;
  for (const Command& command : all_commands()) {
    if (command.summary.empty()) continue;
    commands += ' ' + command.name;
    std::string names = "--help";
    for (const Option& option : command.options) {
      if (!option.names.starts_with('-')) continue;
      for (const std::string& name : split(option.names, ",")) {
        names += ' ' + name;
        const std::string values = join(known_values(option), " ");
        if (!values.empty()) {
          value_cases += fmt::format("    '{}:{}') words='{}' ;;\n", command.name, name, values);
        }
      }
    }
    option_cases += fmt::format("    '{}') options='{}' ;;\n", command.name, names);
  }
  print(fmt::format(R"(_kernel_bench() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} command=${{COMP_WORDS[1]}} earlier option options words
  if [[ $command == -* ]] || ((COMP_CWORD == 1)); then command=; fi
  for earlier in "${{COMP_WORDS[@]:0:COMP_CWORD}}"; do [[ $earlier != -* ]] || option=$earlier; done
  case $command in
{}  esac
  case $command:$option in
{}  esac
  ((COMP_CWORD > 1)) || words='{}'
  [[ $word != -* ]] || words=$options
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _kernel_bench kernel-bench
)",
                    option_cases, value_cases, trim(commands)));
  return ExitCode::done;
}

}  // namespace

// Run by the build, for installing.
Command completion_command() { return {.name = "completion", .run = print_completion}; }

}  // namespace kb
