#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/error.h"
#include "support/files.h"

namespace kb {

// A compiler refused its input. The message is its first complaint.
class CompileError : public Error {
 public:
  CompileError(const std::string& compiler, std::string whole_output);
  std::string output;
};

// A path as it is, or a name looked up on PATH; nothing if there is no such program.
std::optional<Path> find_program(const std::string& name);

// An installed compiler. What it says of itself is kept on disk: asking would cost every worker
// more than all the rest of loading a cached kernel.
class Compiler {
 public:
  explicit Compiler(Path program);

  const Path& program() const { return program_; }
  std::string version() const { return memo_.substr(memo_.find('\n') + 1); }  // From --version.
  std::string identity() const;  // A hash of that and of the program.
  // Asks anew, since a wrapper stays the same when the compiler behind it is upgraded.
  void refresh();
  std::string stamp() const;  // Changes when the program is installed or built again.

  void run(std::vector<std::string> arguments) const;  // Throws CompileError.

 private:
  Path memo_file() const;

  Path program_;
  std::string memo_;  // The program's hash on one line, then its version.
};

}  // namespace kb
