#include "cli/command.h"
#include "measure/serve.h"

namespace kb {

// Without a summary, it stays out of the help: only kernel-bench itself starts workers.
Command worker_command() {
  return {.name = "worker", .run = [] {
            serve_requests();
            return ExitCode::done;
          }};
}

}  // namespace kb
