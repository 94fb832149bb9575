#include "history/history_writer.h"

#include "program.h"

namespace kb {
namespace {

using KeepRuns = ProgramTest;

TEST_F(KeepRuns, AlsoDeletesTheirCodeAndInterruptedRuns) {
  const auto code = [](char digit) { return Path("h/code") / std::string(32, digit); };
  const auto night = [&](char digit) {
    HistoryWriter writer("h");
    writer.recover();
    replace_file(code(digit) / "library.so", "");
    const std::string run =
        writer.finish_run(writer.begin_run(),
                          {.code = {{"a", {{"native", {.files_hash = code(digit).filename()}}}}}});
    if (digit == '1') writer.pin_baseline(run);
    writer.keep_only(1);
  };
  replace_file("h/code/mine.c", "");
  night('1');
  replace_file("h/runs/20200101T000000Z.partial/a.csv.partial", "");
  night('2');
  EXPECT_TRUE(exists(Path("h/runs/20200101T000000Z.interrupted")));  // Its place was just told.
  night('3');
  EXPECT_FALSE(exists(Path("h/runs/20200101T000000Z.interrupted")));
  EXPECT_EQ(History("h").run_names().size(), 2U);
  EXPECT_TRUE(exists(code('1')) && exists(code('3')) && exists(Path("h/code/mine.c")));
  EXPECT_FALSE(exists(code('2')));
}

}  // namespace
}  // namespace kb
