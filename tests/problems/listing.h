#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "program.h"
#include "support/text.h"

namespace kb {

using testing::ElementsAre;
using Words = std::vector<std::string>;

// The suffixes of a name that stand for settings, each after a space.
inline std::string settings_in(const std::string& name) {
  std::string text;
  for (const std::string& word : split(name, "_")) {
    const bool is_groups = word[0] == 'g' && std::isdigit(word[1]) != 0;
    const auto starts = [&](const char* start) { return word.starts_with(start); };
    if (is_groups ||
        std::ranges::any_of(std::array{"packed", "wA", "ld", "alpha", "beta", "bcast"}, starts)) {
      text += ' ' + word;
    }
  }
  return text;
}

// Asks `kernel-bench list` what a selection means.
class Listing : public ProgramTest {
 protected:
  std::vector<CsvRecord> list(Words arguments) {
    arguments.insert(arguments.begin(), "list");
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    notices_ = outcome.err;
    return parse_records(outcome.out);
  }

  Words column(const std::string& title, const Words& arguments) {
    Words cells;
    for (const CsvRecord& record : list(arguments)) cells.push_back(record.at(title));
    return cells;
  }

  // Each as "MxNxK:LAYOUT OPERANDS>RESULT[ bBATCH][ EPILOGUE][ SETTING...] *COUNT".
  Words problems(const Words& arguments) {
    Words texts;
    for (CsvRecord& row : list(arguments)) {
      texts.push_back(fmt::format("{}x{}x{}:{}{} {}>{}{}{}{} *{}", row["M"], row["N"], row["K"],
                                  row["tA"], row["tB"], row["dtype"], row["result_dtype"],
                                  row["batch"] == "1" ? "" : " b" + row["batch"],
                                  row["epilogue"].empty() ? "" : " " + row["epilogue"],
                                  settings_in(row["name"]), row["count"]));
    }
    return texts;
  }

  // The file's name says nothing of its format.
  Words import(const std::string& content, Words arguments = {}) {
    replace_file("input", content);
    arguments.insert(arguments.end(), {"--problems", "input"});
    return problems(arguments);
  }

  std::string refusal(Words arguments) {
    arguments.insert(arguments.begin(), "list");
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.exit_code, 2) << outcome.err;
    EXPECT_EQ(outcome.out, "");
    return outcome.err;
  }

  std::string refusal_of(const std::string& content, const std::string& name = "input") {
    replace_file(name, content);
    return refusal({"--problems", name});
  }

  std::string notices_;
};

}  // namespace kb
