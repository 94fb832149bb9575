#include "measure/worker.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "machine/machine.h"
#include "measure/threads.h"
#include "support/text.h"

namespace kb {
namespace {

Launch worker_launch(const BackendSpec& spec, int threads) {
  // The child inherits this thread's CPUs, which the user's OpenMP settings may have narrowed.
  confine_to(this_machine().cpus);

  Launch launch{.arguments = {executable_of(spec), "worker"}, .own_group = true};
  for (const std::string& variable : ignored_variables()) {
    launch.environment.push_back(variable.substr(0, variable.find('=')));
  }
  std::vector<std::string> places;
  for (const int cpu : cpus_for(threads)) places.push_back(fmt::format("{{{}}}", cpu));
  launch.environment.push_back(fmt::format("OMP_NUM_THREADS={}", threads));
  launch.environment.push_back("OMP_PLACES=" + join(places, ","));
  launch.environment.emplace_back("OMP_PROC_BIND=close");
  launch.environment.insert(launch.environment.end(), spec.environment.begin(),
                            spec.environment.end());
  return launch;
}

std::string last_words(const std::string& output) {
  constexpr size_t kLongest = 200;
  const std::vector<std::string> lines = split(output, "\r\n");
  if (lines.empty()) return "";
  std::string line = lines.back().substr(0, kLongest);
  std::ranges::replace_if(
      line, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  return "; its last output: " + line;
}

}  // namespace

Path executable_of(const BackendSpec& spec) {
  if (!spec.executable.empty()) return spec.executable;
  // If a rebuild has replaced the file during the run, the kernel still holds the old one.
  const Path own = this_executable();
  return exists(own) ? own : "/proc/self/exe";
}

std::vector<std::string> ignored_variables() {
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    if (variable.starts_with("OMP_") || variable.starts_with("GOMP_") ||
        variable.starts_with("KMP_")) {
      variables.emplace_back(variable);
    }
  }
  return variables;
}

Worker::Worker(const BackendSpec& spec, BackendSetup setup)
    : spec_(spec), setup_(std::move(setup)), process_(worker_launch(spec, setup_.threads)) {
  setup_.keys = spec.keys;
}

double Worker::core_latency() {
  return ask({Request::Kind::core_latency}, "timing the cores", 60).sample.core_latency;
}

Reply Worker::ask(Request request, std::string_view activity, double timeout_seconds) {
  request.backend = spec_.name;
  request.setup = setup_;
  process_.resume();
  process_.channel().send(encode(request));
  const std::optional<std::string> line = process_.channel().receive(timeout_seconds);
  Reply reply = line ? Reply{} : explain_silence(activity, timeout_seconds);
  process_.pause();
  try {
    if (line) reply = decode_reply(*line);
  } catch (const Error& garbled) {
    reply = {Status::error, garbled.what()};
  }
  if (reply.status == Status::wrong) reply.note += fmt::format(" (found while {})", activity);
  return reply;
}

Reply Worker::explain_silence(std::string_view activity, double timeout_seconds) {
  const std::optional<int> end = process_.wait(process_.channel().closed() ? 10 : 0);
  const std::string what =
      !end        ? "gave no answer for " + format_duration(timeout_seconds)
      : *end >= 0 ? fmt::format("exited with code {}", *end)
                  : fmt::format("was killed by SIG{} ({})",
                                sigabbrev_np(-*end) ? sigabbrev_np(-*end) : "", strsignal(-*end));
  return {end ? Status::crashed : Status::timeout,
          fmt::format("the worker {} while {}{}", what, activity, last_words(process_.output()))};
}

Reply Worker::require(Request request, std::string_view activity, double timeout_seconds) {
  Reply reply = ask(std::move(request), activity, timeout_seconds);
  if (reply.status != Status::ok) throw Error("{}", reply.note);
  return reply;
}

BackendFacts load_backend(const BackendSpec& spec, const BackendSetup& setup,
                          const std::vector<Problem>& problems) {
  constexpr double kLoadSeconds = 120;
  Worker worker(spec, setup);
  const Reply reply = worker.require({Request::Kind::describe}, "loading", kLoadSeconds);
  // A failure here comes again, as a row, when that problem is prepared.
  worker.ask({.kind = Request::Kind::precompile, .problems = problems}, "compiling", INFINITY);
  return reply.backend;
}

}  // namespace kb
