#pragma once

#include "program.h"
#include "support/text.h"

namespace kb {

// Makes each call so long that the check adds none of its own.
inline const std::string kLongCalls = ",env=CALL_MICROSECONDS=3000";

// Runs the real program on a plug-in whose options name its fault.
class FaultyPluginTest : public ProgramTest {
 protected:
  explicit FaultyPluginTest(const std::string& name)
      : plugin_("plugin:lib=" BUILD_DIR "/lib" + name + ".so,options=") {}

  std::vector<CsvRecord> rows_of(const std::string& backend, const std::string& options) {
    std::vector<std::string> arguments = split("--threads 1 -o - " + options, " ");
    if (options.find("--iterations") == std::string::npos) arguments.push_back("--iterations=3");
    arguments.insert(arguments.end(), {"--backend", backend});
    const Outcome outcome = run(arguments);
    std::vector<CsvRecord> rows = parse_records(outcome.out);
    EXPECT_FALSE(rows.empty()) << outcome.err;
    return rows;
  }

  void expect_rows(const std::string& fault, const std::string& options, const std::string& status,
                   const std::string& note) {
    SCOPED_TRACE(fault + " " + options);
    for (const CsvRecord& row : rows_of(plugin_ + fault, options)) {
      EXPECT_EQ(row.at("status"), status) << row.at("name") << ": " << row.at("note");
      EXPECT_THAT(row.at("note"), testing::ContainsRegex(note)) << row.at("name");
    }
  }
  void expect_wrong(const std::string& fault, const std::string& options, const std::string& note) {
    expect_rows(fault, options, "wrong", note);
  }
  void expect_ok(const std::string& fault, const std::string& options,
                 const std::string& note = "^$") {
    expect_rows(fault, options, "ok", note);
  }

  std::string plugin_;
};

}  // namespace kb
