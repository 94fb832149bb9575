#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace kb {

enum class ExitCode { done = 0, slower = 1, cannot_run = 2, failed_rows = 3 };

// Options are plain data, so that the parser, the man page and shell completion share one
// description, and only one file pays for compiling CLI11.
struct Option {
  // A list takes several values after one option, and may be repeated.
  using Target = std::variant<bool*, std::string*, std::vector<std::string>*,
                              std::optional<int64_t>*, std::optional<double>*>;

  std::string names;  // "-o,--output", with underscores; a bare word is a positional argument.
  std::string value_name;
  std::string help;
  Target target;
  std::vector<std::string> choices;
  bool required = false;
  std::string group = "Options";
};

struct Command {
  std::string name;
  std::string summary;
  std::string examples;
  std::vector<Option> options;    // Their targets are owned by `run`.
  std::function<ExitCode()> run;  // Throws Error for ExitCode::cannot_run.
};

// The commands, one file each. The first is the one without a name.
std::vector<Command> all_commands();

// The words that started this program.
const std::vector<std::string>& command_line();

// A line on stderr, for a person; stdout is for results. Control characters are spelled out.
void tell(const std::string& line);
// The same on stdout, for whole lines. Throws Error if writing fails.
void print(const std::string& text);
// As print() on a terminal. A file or a pipe gets every cell as it is.
void print_csv(const std::string& text);

}  // namespace kb
