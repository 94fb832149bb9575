#pragma once

#include <map>

#include "measure/agenda.h"
#include "program.h"
#include "support/statistics.h"

namespace kb {

// Consecutive samples of one kernel on two cores of a shared host, from bench/record_trace.cpp.
inline const std::vector<Sample>& recorded_trace() {
  static const std::vector<Sample> trace = [] {
    std::vector<Sample> samples;
    for (CsvRecord& line : parse_records(read_file(SOURCE_DIR "/tests/measure/busy_host.csv"))) {
      samples.push_back({.seconds = 1e-6 * std::stod(line["microseconds"]),
                         .lost_share = std::stod(line["lost_share"]),
                         .threads = std::stoi(line["threads"]),
                         .issue_width = std::stod(line["issue_width"]),
                         .cycle_seconds = 1e-12 * std::stod(line["cycle_picoseconds"]),
                         .core_latency = 1e-9 * std::stod(line["latency_nanoseconds"])});
    }
    return samples;
  }();
  return trace;
}

inline bool was_busy(const Sample& sample) {
  return sample.threads > 0 && sample.issue_width < 6.5;
}

inline std::vector<Sample> part_of_trace(const std::function<bool(const Sample&)>& is_wanted) {
  std::vector<Sample> part;
  std::ranges::copy_if(recorded_trace(), std::back_inserter(part), is_wanted);
  return part;
}

inline std::vector<Sample> quiet_part_of_trace() {
  return part_of_trace(
      [](const Sample& one) { return one.issue_width > 7.6 && one.lost_share == 0; });
}

// Workers that take no real time: each sample is slowed as the recorded one of that moment was.
class ReplayedHost {
 public:
  struct Place {
    int process;
    int turn;
  };
  struct Kernel {
    std::function<double(Place)> seconds;  // Of a call on a quiet machine.
    double start_seconds = 0.005;
    double first_call_seconds = 0;  // If it is longer than the others.
    bool has_probes = true;
  };
  static Kernel steady(double seconds) {
    return {[seconds](Place) { return seconds; }};
  }

  double now = 0;
  int calls = 0;  // Timed ones, of backends.
  std::vector<Sample> trace = recorded_trace();
  std::function<void(Sample&)> alter = [](Sample&) {};
  MeasureSettings settings{.setup = {.threads = 2}};
  QuietStandard standard;

  ReplayedHost() {
    std::vector<double> times;
    for (const Sample& sample : quiet_part_of_trace()) times.push_back(sample.seconds);
    quiet_seconds_ = median(times);
  }

  // By problem, then by kernel.
  std::vector<std::vector<Measurement>> run(const std::vector<Kernel>& kernels, int problems) {
    std::vector<BackendSpec> specs(kernels.size(), {.name = "native"});
    for (size_t i = 0; i < specs.size(); ++i) specs[i].label = std::to_string(i);
    std::map<std::string, int> processes;
    const auto start = [&](const BackendSpec& spec, const BackendSetup&) -> Workers::Ask {
      const bool is_control = spec.label.empty();
      return
          [this, is_control, kernel = is_control ? steady(50e-6) : kernels[std::stoi(spec.label)],
           place = Place{processes[spec.label]++, 0}](const Request& request, auto, auto) mutable {
            Reply reply = answer(request, kernel, place);
            if (!is_control && reply.sample.seconds > 0) calls += reply.sample.calls;
            return reply;
          };
    };
    const auto draw_cores = [this](int, double wanted, double seconds) {
      const double latency = take(1e-6, 0, true).core_latency;
      if (latency > 2 * wanted) now += seconds;
      return latency;
    };
    const Trial::Context context{
        specs, settings, problems, {start, [this] { return now; }, draw_cores}, standard};
    std::vector<std::vector<Measurement>> results;
    Agenda agenda(context, HUGE_VAL);
    for (int i = 0; i < problems; ++i) {
      agenda.measure({64, 64, 64},
                     [&](const std::vector<Measurement>& some) { results.push_back(some); });
    }
    agenda.finish();
    return results;
  }
  Measurement measure(const Kernel& kernel) { return run({kernel}, 1).at(0).at(0); }
  std::vector<Measurement> pair(const Kernel& a, const Kernel& b) { return run({a, b}, 1).at(0); }

 private:
  Sample take(double call_seconds, double sample_seconds, bool has_probes) {
    constexpr double kSecondsPerLine = 0.2e-3;
    Sample sample = trace[static_cast<size_t>(now / kSecondsPerLine) % trace.size()];
    sample.seconds *= call_seconds / quiet_seconds_;
    sample.calls = std::max<int64_t>(1, std::llround(sample_seconds / call_seconds));
    alter(sample);
    now += sample.seconds * static_cast<double>(sample.calls);
    return has_probes ? sample : Sample{sample.seconds, sample.lost_share};
  }

  Reply answer(const Request& request, const Kernel& kernel, Place& place) {
    using enum Request::Kind;
    if (request.kind == prepare || request.kind == prepare_control) {
      now += kernel.start_seconds;
      return {};
    }
    if (request.kind != sample) {
      const double least = request.kind == first_call ? kernel.first_call_seconds : 0;
      return {.sample = take(std::max(least, kernel.seconds(place)), 0, kernel.has_probes)};
    }
    now += kWarmUpSeconds;
    const double end = now + (kernel.has_probes ? request.turn_seconds : 0);
    Reply reply{.sample = take(kernel.seconds(place), request.seconds, kernel.has_probes)};
    while (now < end) {
      reply.more_samples.push_back(take(kernel.seconds(place), request.seconds, true));
    }
    ++place.turn;
    return reply;
  }

  double quiet_seconds_;
};

}  // namespace kb
