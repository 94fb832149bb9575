#include "cli/run_options.h"

#include <algorithm>

#include "cli/build_info.h"
#include "support/text.h"

namespace kb {
namespace {

template <class Number>
void require_range(const char* option, const std::optional<Number>& value, double least,
                   double most) {
  if (value && (*value < least || *value > most)) {
    throw Error("{} must be from {} to {}, not {}", option, least, most, *value);
  }
}

// In an application, each layer's weights have left the cache by the time of their next use. The
// limit is fixed, so that one command gives the same rows on every machine.
Cache default_cache(Selected& selected) {
  constexpr double kMostHotBytes = 32 << 20;
  if (selected.weight_bytes <= kMostHotBytes) return Cache::hot;
  selected.notices.push_back(
      fmt::format("the workload has about {} of weights, so they come from memory (--cache "
                  "weights); --cache hot keeps them in the cache",
                  format_bytes(selected.weight_bytes)));
  return Cache::weights;
}

}  // namespace

std::vector<Option> run_options(RunOptions& options) {
  std::vector<Option> table = {
      {"--backend", "NAME[:key=value,...]",
       "What to measure (default native). Repeat it to compare: the first is the baseline. Every "
       "backend takes the keys label, env=NAME=VALUE and exe",
       &options.backends},
      {"--target", "TARGET", "host_cpu (default), cuda, or a GPU architecture for the iree backend",
       &options.target},
      {"--device", "DEVICE", "Which GPU to use", &options.device},
      {"-o,--output", "FILE", "Where the CSV goes; - is stdout (default: a new file in results/)",
       &options.output},
      {"--resume", "", "Keep the rows of an interrupted run with this -o, and measure the rest",
       &options.resume},
      {"--threads", "N", "Threads (default: the cores that this process may use)",
       &options.threads},
      {"--cache",
       "hot|cold|weights",
       "What comes from memory in each call: nothing, all operands, or the weights (default: hot, "
       "but weights for a workload with over 32 MiB of them)",
       &options.cache,
       {"hot", "cold", "weights"}},
      {"--seed", "N", "Seed of the random operands (default 1)", &options.seed},
      {"--iterations", "N", "Take exactly N samples, instead of as many as needed",
       &options.iterations},
      {"--timeout", "SECONDS", "The limit on one call (default: grows with the problem)",
       &options.timeout},
      {"--threshold", "PCT",
       "The change in time that counts, in the verdicts on later backends (default 5)",
       &options.threshold},
      {"--fail_if_slower", "PCT",
       "Exit 1 if a later backend is confirmed slower than the first by more than PCT",
       &options.fail_if_slower},
      {"--dump_dir", "DIR", "Keep generated sources and binaries there", &options.dump_dir},
      {"--Xiree_compile", "FLAG", "Extra flags for iree-compile, written without dashes",
       &options.iree_flags},
  };
  for (Option& option : table) option.group = "Run";
  return table;
}

Session make_session(const Selection& selection, const RunOptions& options) {
  require_range("--threads", options.threads, 1, 1024);
  require_range("--iterations", options.iterations, 1, 1e6);
  require_range("--timeout", options.timeout, 1e-6, 1e7);
  require_range("--fail_if_slower", options.fail_if_slower, 0, 1e6);
  require_range("--threshold", options.threshold, 0, 1e6);
  if (options.fail_if_slower && options.threshold) {
    throw Error("--fail_if_slower sets the threshold too: leave out --threshold");
  }
  if (options.resume && (options.output.empty() || options.output == "-")) {
    throw Error("--resume needs -o FILE, the file that the interrupted run was writing");
  }
  Session session{.command = command_line(), .build = build_info()};
  session.backends = parse_backends(options.backends, options.target);
  session.selected = select_problems(selection);
  session.defaulted = session.selected.imported_fields;
  const std::optional<Cache> cache = find_cache(options.cache);
  if (!cache) session.defaulted.insert("cache");
  session.settings = {
      .setup = {.target = options.target,
                .device = options.device,
                .threads = static_cast<int>(options.threads.value_or(this_machine().cores)),
                .cache = cache ? *cache : default_cache(session.selected),
                .dump_dir = options.dump_dir,
                .iree_flags = options.iree_flags},
      .seed = options.seed.value_or(1),
      .iterations = options.iterations,
      .timeout_seconds = options.timeout,
      .threshold_percent =
          options.fail_if_slower.value_or(options.threshold.value_or(kDefaultThresholdPercent)),
      .is_gate = options.fail_if_slower.has_value()};
  session.output = {options.output, options.resume, selection.raw_accumulators,
                    session.selected.files};
  for (const BackendSpec& spec : session.backends) {
    session.output->inputs.emplace_back(spec.executable);
    for (const auto& [key, value] : spec.keys) session.output->inputs.emplace_back(value);
  }
  return session;
}

}  // namespace kb
