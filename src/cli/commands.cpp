#include "cli/command.h"

namespace kb {

Command run_command();
Command worker_command();
Command manual_command();
Command completion_command();
Command list_command();
Command report_command();
Command diff_command();
Command merge_command();
Command sweep_command();
Command ablate_command();
Command calibrate_command();
Command explain_command();

std::vector<Command> all_commands() {
  std::vector<Command> commands;
  commands.push_back(run_command());
  commands.push_back(list_command());
  commands.push_back(diff_command());
  commands.push_back(merge_command());
  commands.push_back(sweep_command());
  commands.push_back(report_command());
  commands.push_back(ablate_command());
  commands.push_back(calibrate_command());
  commands.push_back(explain_command());
  commands.push_back(worker_command());
  commands.push_back(manual_command());
  commands.push_back(completion_command());
  return commands;
}

}  // namespace kb
