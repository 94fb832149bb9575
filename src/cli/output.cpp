#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "cli/command.h"
#include "support/error.h"
#include "support/escape.h"

namespace kb {
namespace {

void write_stdout(const std::string& text) {
  const bool written =
      std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  // A reader that closes the pipe, as `head` does, has all that it wants.
  if (!written && errno != EPIPE) throw Error("cannot write to stdout: {}", std::strerror(errno));
}

}  // namespace

void tell(const std::string& line) { std::fputs((printable(line) + '\n').c_str(), stderr); }

void print(const std::string& text) { write_stdout(printable(text)); }

void print_csv(const std::string& text) {
  isatty(STDOUT_FILENO) ? print(text) : write_stdout(text);
}

}  // namespace kb
