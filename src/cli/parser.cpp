#include "cli/parser.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>

#include "support/error.h"
#include "support/text.h"

namespace kb {
namespace {

void assign(const Option& option, const std::vector<std::string>& values) {
  const std::string name = split(option.names, ",").back();
  for (const std::string& value : values) {
    if (!option.choices.empty() && std::ranges::count(option.choices, value) == 0) {
      throw Error("{}: '{}' is not one of: {}", name, value, join(option.choices, ", "));
    }
  }
  const std::string& last = values.back();
  if (auto* list = std::get_if<std::vector<std::string>*>(&option.target)) {
    **list = values;
  } else if (auto* text = std::get_if<std::string*>(&option.target)) {
    **text = last;
  } else if (auto* integer = std::get_if<std::optional<int64_t>*>(&option.target)) {
    **integer = parse_integer(last);
    if (!**integer) throw Error("{}: '{}' is not a whole number", name, last);
  } else if (auto* real = std::get_if<std::optional<double>*>(&option.target)) {
    const bool percent = option.value_name == "PCT" && last.ends_with('%');
    **real = parse_real(last.substr(0, last.size() - (percent ? 1 : 0)));
    if (!**real || !std::isfinite(***real)) {
      throw Error("{}: '{}' is not a number such as 2 or 2.5", name, last);
    }
  }
}

std::string wrapped(const std::string& help) {
  constexpr size_t kWidth = 66;
  std::vector<std::string> lines;
  for (const std::string& word : split(help, " ")) {
    if (lines.empty() || lines.back().size() + word.size() >= kWidth) {
      lines.push_back(word);
    } else {
      lines.back() += ' ' + word;
    }
  }
  return join(lines, "\n");
}

void declare(CLI::App& app, const Option& option) {
  if (bool* const* flag = std::get_if<bool*>(&option.target)) {
    app.add_flag_callback(
           option.names, [flag] { **flag = true; }, wrapped(option.help))
        ->group(option.group);
    return;
  }
  const auto take = [&option](const CLI::results_t& values) {
    assign(option, values);
    return true;
  };
  CLI::Option* const declared =
      app.add_option(option.names, CLI::callback_t(take), wrapped(option.help));
  declared->type_name(option.value_name)->required(option.required)->group(option.group);
  if (std::holds_alternative<std::vector<std::string>*>(option.target)) {
    declared->expected(1, -1)->allow_extra_args();
  } else {
    declared->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  }
}

std::string help_footer(const Command& command, const std::vector<Command>& commands) {
  std::string footer;
  if (command.name.empty()) {
    footer = "Commands, each with its own --help:\n";
    for (const Command& other : commands) {
      if (other.name.empty() || other.summary.empty()) continue;
      footer += fmt::format("  {:<11}{}\n", other.name, other.summary);
    }
  }
  if (!command.examples.empty()) footer += "\nExamples:\n";
  for (const std::string& line : split(command.examples, "\n")) {
    footer += fmt::format("  {}\n", trim(line));
  }
  return footer;
}

// Takes the command's name off the front of `words`.
const Command& take_command(const std::vector<Command>& commands, std::vector<std::string>& words) {
  if (words.empty() || words[0].starts_with('-')) return commands.front();
  std::vector<std::string> names;
  for (const Command& command : commands) {
    if (command.name.empty()) continue;
    if (command.name == words[0]) {
      words.erase(words.begin());
      return command;
    }
    if (!command.summary.empty()) names.push_back(command.name);
  }
  throw Error("unknown command '{}'; the commands are: {}", words[0], join(names, ", "));
}

}  // namespace

ExitCode parse_and_run(const std::vector<Command>& commands, std::vector<std::string> words) {
  const Command& command = take_command(commands, words);
  const std::string title(trim("kernel-bench " + command.name));
  CLI::App app(command.summary, title);
  app.get_formatter()->column_width(32);
  app.allow_extras();  // To report them ourselves, in the order typed.
  for (const Option& option : command.options) declare(app, option);

  for (std::string& word : words) {
    if (word == "--") break;
    if (word.starts_with("--")) {
      std::replace(word.begin() + 2, std::ranges::find(word, '='), '-', '_');
    }
  }
  std::ranges::reverse(words);
  try {
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    print(app.help() + help_footer(command, commands));
    return ExitCode::done;
  } catch (const CLI::ParseError& failure) {
    throw Error("{} (see {} --help)", failure.what(), title);
  }
  for (const std::string& extra : app.remaining()) {
    if (extra != "--") throw Error("unexpected '{}' (see {} --help)", extra, title);
  }
  return command.run();
}

}  // namespace kb
