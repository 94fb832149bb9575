#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <string>
#include <vector>

#include "support/files.h"

namespace kb {

using testing::HasSubstr;
using testing::Not;

inline const std::string kProgram = BUILD_DIR "/kernel-bench";

using CsvRecord = std::map<std::string, std::string>;
// Written apart from the product's reader, so that one does not vouch for the other.
std::vector<CsvRecord> parse_records(const std::string& csv);

// Drives the real program, in an empty working folder of its own.
class ProgramTest : public testing::Test {
 protected:
  struct Outcome {
    int exit_code;
    std::string out;
    std::string err;
  };

  void SetUp() override;
  void TearDown() override;

  // `environment` is as in Launch.
  Outcome run(std::vector<std::string> arguments, const std::vector<std::string>& environment = {});
  Outcome run_command(const std::vector<std::string>& command,
                      const std::vector<std::string>& environment = {});

  Path folder_;
};

}  // namespace kb
