#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace kb {

// Runs the command that `words` name, or prints its help. Throws Error for a bad command line.
ExitCode parse_and_run(const std::vector<Command>& commands, std::vector<std::string> words);

}  // namespace kb
