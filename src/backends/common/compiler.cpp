#include "backends/common/compiler.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "support/hash.h"
#include "support/process.h"
#include "support/text.h"

namespace kb {
namespace {

constexpr double kCompileSeconds = 600;

std::string first_complaint(const std::string& output) {
  constexpr size_t kLongest = 500;  // A line from MLIR can hold a whole module.
  const std::vector<std::string> lines = split(output, "\n");
  const auto found = std::ranges::find_if(lines, [](const std::string& line) {
    return line.find("error:") != std::string::npos ||
           line.find("undefined reference") != std::string::npos;
  });
  if (lines.empty()) return "it gave no reason";
  return (found != lines.end() ? *found : lines.front()).substr(0, kLongest);
}

bool is_program(const Path& file) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(file, ignored) && access(file.c_str(), X_OK) == 0;
}

Finished run_in_english(std::vector<std::string> command) {
  return run_program({std::move(command), {"LC_ALL=C"}}, kCompileSeconds);
}

}  // namespace

CompileError::CompileError(const std::string& compiler, std::string whole_output)
    : Error("{} failed: {}", compiler, first_complaint(whole_output)),
      output(std::move(whole_output)) {}

std::optional<Path> find_program(const std::string& name) {
  const char* const path = std::getenv("PATH");
  const std::vector<std::string> folders =
      name.find('/') != std::string::npos
          ? std::vector<std::string>{""}
          : split(path != nullptr ? path : "/usr/local/bin:/usr/bin:/bin", ":");
  for (const std::string& folder : folders) {
    if (is_program(Path(folder) / name)) return std::filesystem::absolute(Path(folder) / name);
  }
  return std::nullopt;
}

Compiler::Compiler(Path program) : program_(std::move(program)) {
  // Without PATH, as under `env -i`, a compiler cannot find its assembler and linker.
  setenv("PATH", "/usr/local/bin:/usr/bin:/bin", /*replace=*/0);
  std::error_code ignored;
  if (std::filesystem::exists(memo_file(), ignored)) memo_ = read_file(memo_file());
  if (memo_.empty()) refresh();
}

void Compiler::refresh() {
  const Finished answer = run_in_english({program_, "--version"});
  if (answer.status != 0) throw CompileError(program_.string() + " --version", answer.output);
  const std::string memo = hash_file(program_) + '\n' + answer.output;
  if (memo != memo_) replace_file(memo_file(), memo);
  memo_ = memo;
}

std::string Compiler::identity() const { return hash_text(memo_); }

std::string Compiler::stamp() const {
  return fmt::format("{} {} {}", program_.string(), std::filesystem::file_size(program_),
                     std::filesystem::last_write_time(program_).time_since_epoch().count());
}

Path Compiler::memo_file() const { return cache_directory() / "compilers-1" / hash_text(stamp()); }

void Compiler::run(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), program_);
  Finished finished = run_in_english(std::move(arguments));
  if (finished.status != 0) throw CompileError(program_.filename(), std::move(finished.output));
}

}  // namespace kb
