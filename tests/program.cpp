#include "program.h"

#include <cstdlib>

#include "support/process.h"

namespace kb {

std::vector<CsvRecord> parse_records(const std::string& csv) {
  std::vector<std::vector<std::string>> lines;
  std::vector<std::string> cells(1);
  bool quoted = false;
  for (size_t i = 0; i < csv.size(); ++i) {
    if (csv[i] == '"') {
      if (!quoted && i > 0 && csv[i - 1] == '"') cells.back() += '"';
      quoted = !quoted;
    } else if (!quoted && csv[i] == ',') {
      cells.emplace_back();
    } else if (!quoted && csv[i] == '\n') {
      lines.push_back(cells);
      cells.assign(1, "");
    } else if (quoted || csv[i] != '\r') {
      cells.back() += csv[i];
    }
  }
  std::vector<CsvRecord> records;
  for (size_t line = 1; line < lines.size(); ++line) {
    CsvRecord& record = records.emplace_back();
    for (size_t i = 0; i < lines[0].size(); ++i) record[lines[0][i]] = lines[line].at(i);
  }
  return records;
}

void ProgramTest::SetUp() {
  std::string name = (std::filesystem::temp_directory_path() / "kernel-bench-XXXXXX").string();
  ASSERT_NE(mkdtemp(name.data()), nullptr);
  folder_ = name;
  std::filesystem::current_path(folder_);
  // The cache is shared, so that the machine's peaks are measured once for all tests.
  setenv("XDG_CACHE_HOME", BUILD_DIR "/test-cache", 1);
  setenv("XDG_STATE_HOME", (folder_ / ".state").c_str(), 1);
}

void ProgramTest::TearDown() {
  std::filesystem::current_path(BUILD_DIR);
  if (!folder_.empty()) std::filesystem::remove_all(folder_);
}

ProgramTest::Outcome ProgramTest::run(std::vector<std::string> arguments,
                                      const std::vector<std::string>& environment) {
  arguments.insert(arguments.begin(), kProgram);
  return run_command(arguments, environment);
}

ProgramTest::Outcome ProgramTest::run_command(const std::vector<std::string>& command,
                                              const std::vector<std::string>& environment) {
  const std::string out = folder_.string() + ".out";
  const Finished finished =
      run_program({.arguments = command, .environment = environment, .stdout_file = out}, 600);
  Outcome outcome{finished.status, read_file(out), finished.output};
  std::filesystem::remove(out);
  return outcome;
}

}  // namespace kb
