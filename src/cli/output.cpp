#include <cerrno>
#include <cstdio>
#include <cstring>

#include "cli/command.h"
#include "support/error.h"

namespace kb {

void tell(const std::string& line) { std::fputs((line + '\n').c_str(), stderr); }

void print(const std::string& text) {
  const bool written =
      std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  // A reader that closes the pipe, as `head` does, has all that it wants.
  if (!written && errno != EPIPE) throw Error("cannot write to stdout: {}", std::strerror(errno));
}

}  // namespace kb
