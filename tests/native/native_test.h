#pragma once

#include "program.h"

namespace kb {

class NativeTest : public ProgramTest {
 protected:
  // The rows of a run that must succeed, each measured once.
  std::vector<CsvRecord> checked_rows(std::vector<std::string> arguments) {
    arguments.insert(arguments.end(), {"--iterations", "1", "-o", "-"});
    const Outcome outcome = run(arguments, own_state());
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    std::vector<CsvRecord> rows = parse_records(outcome.out);
    EXPECT_FALSE(rows.empty());
    for (CsvRecord& row : rows) EXPECT_EQ(row["ok"], "True") << row["name"] << ": " << row["note"];
    return rows;
  }

  // Keeps calibrations apart from those of other tests.
  std::vector<std::string> own_state() const {
    return {"XDG_STATE_HOME=" + (folder_ / "state").string()};
  }
};

}  // namespace kb
