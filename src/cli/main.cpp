#include <fcntl.h>

#include <csignal>
#include <exception>

#include "cli/command.h"
#include "cli/parser.h"
#include "support/process.h"

namespace kb {
namespace {

std::vector<std::string> program_words;

// Otherwise a file or socket could take the number of a stream that our caller has closed.
void open_standard_streams() {
  for (int stream = 0; stream <= 2; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

}  // namespace

const std::vector<std::string>& command_line() { return program_words; }

}  // namespace kb

int main(int argc, char** argv) {
  using namespace kb;
  program_words.assign(argv, argv + argc);
  open_standard_streams();
  // A closed pipe or a file size limit becomes an error from write(), with a message.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);  // If our caller ignores it, no worker could be waited for.
  try {
    return static_cast<int>(parse_and_run(all_commands(), {argv + 1, argv + argc}));
  } catch (const Interrupted& interrupt) {
    return 128 + interrupt.signal;
  } catch (const std::bad_alloc&) {
    tell("kernel-bench: out of memory");
  } catch (const std::exception& failure) {
    tell(std::string("kernel-bench: ") + failure.what());
  }
  return static_cast<int>(ExitCode::cannot_run);
}
