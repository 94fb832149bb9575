#include "cli/command.h"

namespace kb {

Command run_command();

std::vector<Command> all_commands() {
  return {
      run_command(),
  };
}

}  // namespace kb
