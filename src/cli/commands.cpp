#include "cli/command.h"

namespace kb {

Command run_command();
Command list_command();
Command report_command();
Command diff_command();
Command merge_command();

std::vector<Command> all_commands() {
  return {
      run_command(), list_command(), report_command(), diff_command(), merge_command(),
  };
}

}  // namespace kb
