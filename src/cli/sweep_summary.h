#pragma once

#include "cli/command.h"
#include "sweep/run.h"

namespace kb {

// Empty if there is nothing to say and not `in_full`.
std::string sweep_summary(const SweepOutcome& outcome, const History& history, bool in_full);
ExitCode sweep_exit_code(const SweepOutcome& outcome);

}  // namespace kb
