#include "cli/command.h"

namespace kb {

Command run_command();
Command list_command();

std::vector<Command> all_commands() {
  return {
      run_command(),
      list_command(),
  };
}

}  // namespace kb
