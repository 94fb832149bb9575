#pragma once

#include "program.h"
#include "support/text.h"

namespace kb {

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

  void expect_refusal(const std::string& words, const std::string& message,
                      const std::vector<std::string>& environment = {}) {
    const Rows result = measure(words, environment);
    EXPECT_EQ(result.exit_code, 2) << words;
    EXPECT_THAT(result.err, HasSubstr(message));
  }
};

}  // namespace kb
