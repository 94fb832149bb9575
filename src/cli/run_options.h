#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "session/session.h"

namespace kb {

// The run options as typed.
struct RunOptions {
  std::string target = "host_cpu";
  std::string device;
  std::vector<std::string> backends;
  std::string output;
  bool resume = false;
  std::optional<int64_t> threads;
  std::string cache;
  std::optional<int64_t> seed;
  std::optional<int64_t> iterations;
  std::optional<double> timeout;
  std::optional<double> threshold;
  std::optional<double> fail_if_slower;
  std::string dump_dir;
  std::vector<std::string> iree_flags;
};

std::vector<Option> run_options(RunOptions& options);

// Throws Error for a bad value, before anything runs.
Session make_session(const Selection& selection, const RunOptions& options);

}  // namespace kb
