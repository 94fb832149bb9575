#include <fmt/core.h>

#include "cli/build_info.h"
#include "cli/command.h"
#include "support/text.h"

namespace kb {
namespace {

std::string roff(std::string_view text) {
  std::string escaped = "\\&";  // So that no line is taken for a request.
  for (const char c : text) {
    escaped += c == '-' ? "\\-" : c == '\\' ? "\\e" : std::string(1, c);
  }
  return escaped;
}

std::string manual_section(const Command& command) {
  std::string text =
      fmt::format(".SS {}\n{}.\n", trim("kernel-bench " + command.name), roff(command.summary));
  for (const Option& option : command.options) {
    const std::string names =
        option.names.starts_with('-') ? join(split(option.names, ","), ", ") : "";
    text += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(names), roff(option.value_name),
                        roff(option.help));
  }
  text += ".PP\n.EX\n";
  for (const std::string& line : split(command.examples, "\n")) text += roff(trim(line)) + '\n';
  return text + ".EE\n";
}

ExitCode print_manual() {
  std::string text = fmt::format(R"(.TH KERNEL-BENCH 1 "" "kernel-bench {}"
.SH NAME
kernel-bench \- measure GEMM kernels and check every result
.SH SYNOPSIS
.B kernel-bench
[\fICOMMAND\fR] [\fIOPTION\fR]...
.SH DESCRIPTION
Times matrix products on one or more backends, checks every element of each result, and writes CSV.
Long options take _ and \- alike.
.SH COMMANDS
)",
                                 build_info().at("version"));
  for (const Command& command : all_commands()) {
    if (!command.summary.empty()) text += manual_section(command);
  }
  print(text + R"(.SH EXIT STATUS
.IP 0
Done; unsupported rows are only skipped.
.IP 1
A confirmed slowdown, or an expectation not met.
.IP 2
The job could not be done: a bad option or file, or nothing to measure.
.IP 3
A row is wrong, crashed, timed out or failed.
.IP "130, 143"
Interrupted; finished rows are kept for \fB\-\-resume\fR.
.SH FILES
.TP
.I $XDG_CACHE_HOME/kernel-bench
Measured peaks and compiled kernels; safe to delete.
.TP
.I $XDG_STATE_HOME/kernel-bench
What \fBcalibrate\fR measured.
.TP
.I /usr/share/doc/kernel-bench
The full manual.
)");
  return ExitCode::done;
}

}  // namespace

// Run by the build, for installing.
Command manual_command() { return {.name = "manual", .run = print_manual}; }

}  // namespace kb
