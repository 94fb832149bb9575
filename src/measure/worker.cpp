#include "measure/worker.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

#include "backends/common/compiler.h"
#include "backends/environment.h"
#include "backends/registry.h"
#include "machine/machine.h"
#include "measure/threads.h"
#include "support/text.h"

namespace kb {
namespace {

Launch worker_launch(const BackendSpec& spec, int threads) {
  // The child inherits this thread's CPUs, which the user's OpenMP settings may have narrowed.
  confine_to(this_machine().cpus);

  Launch launch{.arguments = {executable_of(spec), "worker"}, .own_group = true};
  for (const std::string& variable : ignored_variables(spec)) {
    launch.environment.push_back(variable_name(variable));
  }
  std::vector<std::string> places;
  for (const int cpu : cpus_for(threads)) places.push_back(fmt::format("{{{}}}", cpu));
  launch.environment.push_back("OMP_PLACES=" + join(places, ","));
  launch.environment.emplace_back("OMP_PROC_BIND=close");
  launch.environment.insert(launch.environment.end(), spec.environment.begin(),
                            spec.environment.end());
  launch.environment.push_back(fmt::format("OMP_NUM_THREADS={}", threads));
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

BackendSetup setup_of(const BackendSpec& spec, BackendSetup setup) {
  setup.keys = spec.keys;
  setup.threads = threads_of(spec, setup.threads);
  return setup;
}

// A worker ignores a key that its build does not know, as 0.2.0 does onednn's lib.
void require_named_onednn(const BackendSpec& spec, const std::string& library) {
  if (spec.name != "onednn" || spec.executable.empty() || !spec.keys.contains("lib")) return;
  const std::string& named = spec.keys.at("lib");
  if (library.find(named) == std::string::npos) {
    throw Error("{} loads {}, not {}: that build has no lib= for onednn", spec.executable, library,
                named);
  }
}

void tie_to_code(BackendSpec& spec, BackendFacts facts) {
  const std::string& library = facts.details["library"];
  require_named_onednn(spec, library);
  // Each worker would search anew, and might find another version that has been installed since.
  const std::vector<std::string> keys = split(find_backend_kind(spec.name).keys, " ");
  if (!library.empty() && std::ranges::count(keys, "lib") > 0) spec.keys["lib"] = library;

  std::set<Path> files(facts.libraries.begin(), facts.libraries.end());
  files.insert({library, facts.details["compiler"], find_program(spec.executable).value_or("")});
  files.erase("");
  spec.code = std::make_shared<LoadedCode>(files);
}

// Empty if the backend knows all that the measurement needs.
std::string unknown_features(const BackendSpec& spec, const Problem& problem, Cache cache) {
  Features needed = problem.features();
  if (cache == Cache::weights) needed.insert(feature::kColdWeights);
  std::vector<std::string> unknown;
  std::ranges::set_difference(needed, spec.features, std::back_inserter(unknown));
  return join(unknown, " or ");
}

// Names the cause, so that the user knows whether another build would help.
std::string refusal(const BackendSpec& spec, const std::string& unknown) {
  if (spec.executable.empty()) return fmt::format("{} does not support {}", spec.name, unknown);
  // Every worker that declares features declares --cache weights.
  if (spec.features.empty()) {
    return fmt::format("{} is an older build, which does not know {}", spec.executable, unknown);
  }
  return fmt::format("{} in the build {} does not support {}", spec.name, spec.executable, unknown);
}

// A workload gets these two without being asked for them.
std::string with_way_around(const std::string& refusal) {
  std::string options;
  if (refusal.find(feature::kPackedWeights) != std::string::npos) options += " --weights none";
  if (refusal.find(feature::kColdWeights) != std::string::npos) options += " --cache hot";
  return options.empty() ? refusal : refusal + "; try" + options;
}

// Replaces a reply that may have come from other code than was loaded.
Reply of_loaded_code(const BackendSpec& spec, const Request& request, Reply reply) {
  // Even after a failure: a library that is overwritten in place crashes the process that uses it.
  if (const std::optional<Path> file = spec.code->replaced_file()) {
    return {Status::error, fmt::format("{} was replaced during the run", file->string())};
  }
  if (request.kind != Request::Kind::prepare || reply.status != Status::ok) return reply;
  if (!spec.code->keeps_hash(request.problems.at(0), reply.code_hash)) {
    return {Status::error, "its code changed while this problem was being measured"};
  }
  reply.note = join_notes(spec.note, reply.note);
  return reply;
}

}  // namespace

Path executable_of(const BackendSpec& spec) {
  if (!spec.executable.empty()) return spec.executable;
  // If a rebuild has replaced the file during the run, the kernel still holds the old one.
  const Path own = this_executable();
  return exists(own) ? own : "/proc/self/exe";
}

Worker::Worker(const BackendSpec& spec, BackendSetup setup)
    : spec_(spec),
      setup_(setup_of(spec, std::move(setup))),
      process_(worker_launch(spec, setup_.threads)) {}

Reply Worker::ask(Request request, std::string_view activity, double timeout_seconds) {
  if (request.kind == Request::Kind::prepare) {
    const std::string unknown = unknown_features(spec_, request.problems.at(0), setup_.cache);
    if (!unknown.empty()) return {Status::unsupported, with_way_around(refusal(spec_, unknown))};
  }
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
  if (spec_.code) reply = of_loaded_code(spec_, request, std::move(reply));
  if (reply.status == Status::unsupported) reply.note = with_way_around(reply.note);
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

BackendFacts load_backend(BackendSpec& spec, const BackendSetup& setup,
                          std::vector<Problem> problems) {
  constexpr double kLoadSeconds = 120;
  Worker worker(spec, setup);
  BackendFacts facts = worker.require({Request::Kind::describe}, "loading", kLoadSeconds).backend;
  tie_to_code(spec, facts);
  spec.features = facts.features;
  const int asked = threads_of(spec, setup.threads);
  const int64_t threads = facts.details.contains("threads")
                              ? parse_integer(facts.details.at("threads")).value_or(asked)
                              : asked;
  if (threads != asked) {
    spec.note = fmt::format("runs on {}, not {}", counted(threads, "thread"), asked);
  }
  std::erase_if(problems, [&](const Problem& problem) {
    return !unknown_features(spec, problem, setup.cache).empty();
  });
  // A failure here comes again, as a row, when that problem is prepared.
  worker.ask({.kind = Request::Kind::precompile, .problems = problems}, "compiling", INFINITY);
  return facts;
}

}  // namespace kb
