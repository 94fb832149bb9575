#pragma once

#include <map>

#include "program.h"
#include "support/text.h"

namespace kb {

inline const std::map<std::string, std::string> kOneProblemForEachFeature = {
    {"packed weights", "--dtype f32 --shape 9x70x5 --weights packed"},
    {"leading dimensions", "--dtype f32 --shape 9x70x5 --ldc +1"},
    {"alpha and beta", "--dtype f32 --shape 9x70x5 --beta 1"},
    {"broadcast", "--dtype f32 --shape 9x70x5 --batch_count 2 --broadcast b"},
    {"groups", "--dtype f32 --shape 5+0+4x70x5"},
    {"u8", "--dtype u8 --shape 9x70x5"},
    {"fp8", "--dtype f8e5m2 --shape 9x70x5"}};

// Runs the real program for checked rows rather than for good timings.
class BackendTest : public ProgramTest {
 protected:
  struct Rows : Outcome {
    std::vector<CsvRecord> rows;
  };

  // `words` are separated by spaces.
  Rows measure(const std::string& words, const std::vector<std::string>& environment = {}) {
    const Outcome outcome =
        run(split("-o - --iterations 1 --threads 2 " + words, " "), environment);
    return {outcome, parse_records(outcome.out)};
  }

  static void expect_ok(const Rows& result, size_t rows) {
    EXPECT_EQ(result.exit_code, 0) << result.err;
    EXPECT_EQ(result.rows.size(), rows);
    for (const CsvRecord& row : result.rows) {
      EXPECT_EQ(row.at("status"), "ok") << row.at("name") << ": " << row.at("note");
    }
  }

  // A shared object, from C.
  void compile(const std::string& library, const std::string& source,
               const std::vector<std::string>& flags = {}) {
    replace_file(folder_ / "library.c", source);
    std::vector<std::string> command = {
        "cc", "-shared", "-fPIC", "-I", Path(SOURCE_DIR) / "include", "library.c", "-o", library};
    command.insert(command.end(), flags.begin(), flags.end());
    const Outcome outcome = run_command(command);
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  }

  void expect_refusal(const std::string& words, const std::string& message,
                      const std::vector<std::string>& environment = {}) {
    const Rows result = measure(words, environment);
    EXPECT_EQ(result.exit_code, 2) << words;
    EXPECT_THAT(result.err, HasSubstr(message));
  }
};

}  // namespace kb
