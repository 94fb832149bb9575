#include <memory>

#include "backends/native/calibration.h"
#include "backends/native/rates_file.h"
#include "cli/command.h"
#include "machine/machine.h"
#include "measure/peak_store.h"
#include "support/table.h"
#include "support/text.h"

namespace kb {
namespace {

struct CalibrateRequest {
  std::optional<int64_t> threads;
  bool reset = false;
};

std::string peaks_table(const Peaks& peaks, int threads) {
  Table table({{"limit"}, {counted(threads, "thread"), Table::Align::right}, {"unit"}});
  for (const auto& [dtype, rate] : peaks.operations_per_second) {
    table.add({fmt::format("{} peak", name_of(dtype)), fmt::format("{:.0f}", rate / 1e9), "Gop/s"});
  }
  for (const auto& [bytes, rate] : peaks.bandwidths) {
    table.add({"reading " + format_bytes(bytes), fmt::format("{:.0f}", rate / 1e9), "GB/s"});
  }
  return table.text();
}

ExitCode calibrate_machine(const CalibrateRequest& request) {
  const Path path = native::calibration_path();
  if (request.reset) {
    const bool had_rates = native::is_calibrated();
    if (had_rates) std::filesystem::remove(path);
    tell(had_rates ? "Removed " + path.string() : "This machine already uses the default rates");
    return ExitCode::done;
  }
  const int cores = this_machine().cores;
  if (request.threads && (*request.threads < 1 || *request.threads > cores)) {
    throw Error("--threads must be from 1 to {}, the cores at hand, not {}", cores,
                *request.threads);
  }
  const int threads = static_cast<int>(request.threads.value_or(cores));
  // Workers load the stored rates, and this command is the cure for a file that they cannot read.
  try {
    native::load_cost_model(threads);
  } catch (const Error&) {
    std::filesystem::rename(path, path.string() + ".unreadable");
    tell(fmt::format("Could not read {0}; it is now {0}.unreadable", path.string()));
  }

  tell("Measuring " + this_machine().cpu_name + "; keep it idle for a few seconds");
  QuietStandard standard(QuietStandard::file_for(threads));
  const Peaks all = machine_peaks({.threads = threads}, standard, true);
  const Peaks one = threads == 1 ? all : machine_peaks({.threads = 1}, standard, true);
  const std::string rates = native::rates_text(native::calibrate(one, all, threads));
  make_directories(path.parent_path());
  replace_file(path, rates);
  print(peaks_table(all, threads) + "\n" + rates);
  tell("The native backend now chooses its kernels by " + path.string());
  return ExitCode::done;
}

}  // namespace

Command calibrate_command() {
  const auto request = std::make_shared<CalibrateRequest>();
  return {"calibrate",
          "Measure this machine's peaks and the cost model's rates",
          R"(kernel-bench calibrate
             kernel-bench calibrate --reset)",
          {{"--threads", "N", "Threads (default: the cores that this process may use)",
            &request->threads},
           {"--reset", "", "Forget the measured rates and use the default ones", &request->reset}},
          [request] { return calibrate_machine(*request); }};
}

}  // namespace kb
