#include "cli/progress.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "backends/environment.h"
#include "cli/command.h"
#include "support/text.h"

namespace kb {
namespace {

std::string one_line(const std::vector<ResultRow>& rows) {
  std::vector<std::string> parts;
  for (const ResultRow& row : rows) {
    const std::string label = rows.size() > 1 ? row.backend + " " : "";
    parts.push_back(label + (row.microseconds() ? format_duration(*row.microseconds() * 1e-6)
                                                : std::string(name_of(row.status))));
  }
  return fmt::format("{}: {}", rows[0].name(), join(parts, ", "));
}

// Those of `names` that are there.
std::vector<std::string> facts_named(const Provenance::Facts& facts, std::string_view names) {
  std::vector<std::string> values;
  for (const std::string& name : split(names, " ")) {
    if (facts.contains(name) && !facts.at(name).empty()) values.push_back(facts.at(name));
  }
  return values;
}

std::string backend_line(const BackendSpec& spec, const Provenance::Facts& facts, int run_threads) {
  std::vector<std::string> parts = facts_named(facts, "name version kernels isa device");
  if (const int threads = threads_of(spec, run_threads); threads != run_threads) {
    parts.push_back(counted(threads, "thread"));
  }
  parts.push_back(facts_named(facts, spec.keys.contains("source") ? "source executable"
                                                                  : "file compiler executable")
                      .front());
  const std::string inherited = join(split(facts.at("inherited"), "\n"), " ");
  return fmt::format("  {}: {}{}{}", spec.label, join(parts, ", "),
                     inherited.empty() ? "" : "; inherits ", inherited);
}

}  // namespace

Progress::Progress() : on_terminal_(isatty(STDERR_FILENO) == 1) {}

Progress::~Progress() { erase_bar(); }

void Progress::erase_bar() const {
  if (on_terminal_) std::fputs("\r\033[K", stderr);
}

void Progress::note(const std::string& text) {
  erase_bar();
  tell(text);
}

void Progress::begin(const Session& session, const Schedule& schedule) {
  const Machine& machine = this_machine();
  tell(fmt::format("{}, {}, {} of memory (host {})", machine.cpu_name,
                   counted(machine.cores, "core"), format_bytes(machine.memory_bytes),
                   machine.fingerprint));
  const size_t resumed = session.selected.entries.size() - schedule.steps();
  tell(fmt::format("{}{} on {}, {}: about {}", counted(schedule.steps(), "problem"),
                   resumed > 0 ? fmt::format(" ({} more already done)", resumed) : "",
                   counted(std::ssize(session.backends), "backend"),
                   counted(session.settings.setup.threads, "thread"),
                   format_duration(std::ceil(schedule.seconds_left()))));
}

void Progress::backends_loaded(const Session& session, const Provenance& provenance) {
  for (const BackendSpec& spec : session.backends) {
    tell(backend_line(spec, provenance.backends.at(spec.label), session.settings.setup.threads));
  }
}

void Progress::begin_problem(const Problem& problem, const Schedule& schedule) {
  if (!on_terminal_) return;
  constexpr size_t kBarWidth = 20;
  const std::string bar(static_cast<size_t>(kBarWidth * schedule.share_done()), '#');
  std::string line = fmt::format(
      "[{:-<{}}] {}/{}, {} left  {}", bar, kBarWidth, schedule.steps_begun() + 1, schedule.steps(),
      format_duration(std::max(1.0, std::round(schedule.seconds_left()))), problem.name());
  winsize window{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0) {
    line = line.substr(0, window.ws_col - 1);  // A wrapped line could not be erased.
  }
  erase_bar();
  std::fputs(line.c_str(), stderr);
}

// A failure's line stays on the terminal, above the bar.
void Progress::end_problem(const std::vector<ResultRow>& rows, const Schedule& schedule) {
  erase_bar();
  if (!on_terminal_ || std::ranges::any_of(rows, is_failure, &ResultRow::status)) {
    tell(fmt::format("[{}/{}] {}", schedule.steps_ended(), schedule.steps(), one_line(rows)));
  }
}

}  // namespace kb
