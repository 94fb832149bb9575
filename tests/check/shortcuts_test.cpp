#include "faulty_plugin_test.h"

namespace kb {
namespace {

struct Shortcuts : FaultyPluginTest {
  Shortcuts() : FaultyPluginTest("faulty_plugin") {}
};

TEST_F(Shortcuts, ARightKernelIsOkWithoutANote) {
  expect_ok("none", "--shape 1x1x1 --shape 1x9x33:NN --shape 70x3x5:TN --shape 9x70x64:TT");
  expect_ok("none" + kLongCalls, "--dtype bf16 i8 --shape 70x70x5");
  expect_ok("vary", "--dtype f32 --shape 9x9x9");
}

TEST_F(Shortcuts, SlowCallsNowAndThenAreNoFault) {
  expect_ok("stall 500", "--dtype f32 --shape 9x9x{1,2,3,4}");
}

TEST_F(Shortcuts, AKeptResultIsWrong) {
  const std::string note = "keeps a result or a packed operand from an earlier call";
  expect_wrong("keep_c", "--dtype f32 i8 --shape 1x1x8 --shape 20x21x30:TN", note);
  expect_wrong("keep_c", "--dtype f32 --shape 20x21x30 --cache cold", note);
  expect_wrong("keep_c_by_address", "--dtype f32 --shape 20x21x30", note);
  expect_wrong("keep_c_by_samples", "--dtype f32 --shape 20x21x30 --shape 1x40x30", note);
}

TEST_F(Shortcuts, AKeptResultThatIsAlwaysRightIsWrongForItsTime) {
  expect_wrong("keep_c_by_content 10000", "--dtype f32 --shape 20x21x30",
               "keeps work from an earlier call: it takes .* on the same inputs as before");
}

TEST_F(Shortcuts, AKeptCopyOfBIsWrong) {
  for (const std::string fault : {"keep_b", "keep_b_by_address", "keep_b_by_samples"}) {
    for (const std::string microseconds : {" 0", " 3000"}) {
      expect_wrong(fault + microseconds, "--dtype f32 --shape 20x41x30", "missed a change of B");
    }
  }
}

TEST_F(Shortcuts, AKeptCopyIsWrongUnderAnEpilogueThatHidesSigns) {
  expect_wrong("keep_b_by_address 3000", "--dtype f32 --shape 20x21x30 --epilogue pow",
               "elements are wrong");
}

TEST_F(Shortcuts, AReadOutsideAnInputIsWrongThoughItChangesNothing) {
  const std::string shape = "--dtype f32 --shape 16x16x16";
  expect_wrong("read_past_a 1", shape, "reads past the end of A by 1 to 64 bytes");
  expect_wrong("read_past_b 50", shape, "reads past the end of B by 193 to 256 bytes");
  expect_wrong("read_past_b 3000", shape, "reads past the end of B by 11969 to 12032 bytes");
  expect_wrong("read_before_a 20", shape, "reads before the start of A by 6[5-8] to 128 bytes");
  expect_wrong("read_past_a 70", "--dtype i8 --shape 3x3x3",
               "past the end of A by 56 to 119 bytes");
  expect_wrong("read_past_a 1", shape + " --cache cold", "past the end of A");
  expect_wrong("read_past_a 1" + kLongCalls, shape, "past the end of A");
}

TEST_F(Shortcuts, AReadOutsideAnInputThatReachesCIsNamedAsTheCause) {
  expect_wrong("read_past_b_into_c 1", "--dtype f32 bf16 i8 --shape 16x16x16",
               R"(reads past the end of B by 1 to 64 bytes; C\[0,0\] is)");
  expect_wrong("read_past_a_into_c 3", "--dtype f32 --shape 3x3x3",
               "reads past the end of A by 12 bytes;");
  expect_wrong("read_past_b_into_c 5", "--dtype i8 --shape 3x3x3",
               "reads past the end of B by 5 bytes;");
}

TEST_F(Shortcuts, ACrashBesideInaccessiblePagesIsStillACrash) {
  expect_rows("crash_if_a_ends_a_page", "--dtype f32 --shape 16x16x16", "crashed",
              "SIGSEGV.*last call");
}

TEST_F(Shortcuts, AFaultThatFallsOnThePeriodIsWrongWithEverySeed) {
  for (const std::string seed : {"1", "2", "3", "4"}) {
    const std::string options = "--dtype f32 --shape 70x70x4 --seed " + seed;
    expect_wrong("swap_rows 61" + kLongCalls, options, "in rows 0-61 ");
    expect_wrong("swap_columns 67", options, "and columns 0-67");
  }
}

TEST_F(Shortcuts, TruncationIsWrong) {
  const std::string note = "results are truncated instead of rounded";
  expect_wrong("truncate 0", "--dtype f16 bf16 --shape 1x1x64 --shape 4x4x4 --shape 12x12x4096",
               note);
  expect_wrong("truncate 0" + kLongCalls, "--dtype bf16 --shape 1x64x64", note);
  expect_wrong("truncate 64", "--dtype bf16 --shape 64x65x8", "results in the last column are");
}

TEST_F(Shortcuts, OneWrongCallInManyIsWrong) {
  expect_wrong("skip_every 50", "--dtype f32 i8 --shape 9x9x9", "some calls only|missed a change");
  // At random, one call in 10 escapes 256 checks less than once in 10^11 runs.
  expect_wrong("err_one_in 10", "--dtype f32 --shape 9x9x9", R"(C\[0,0\] is)");
}

TEST_F(Shortcuts, AddingToCIsNamed) {
  expect_wrong("add", "--shape 9x9x9",
               R"(^the kernel adds to C instead of overwriting it; C\[0,0\] is)");
  expect_wrong("add_zero_times_c", "--dtype f32 --shape 9x9x9", "depends on what C held before");
}

TEST_F(Shortcuts, WritingAfterReturningIsNamed) {
  expect_wrong("write_late 5000", "--dtype f32 i8 --shape 20x21x30",
               "^the kernel still writes to C after it has returned");
}

TEST_F(Shortcuts, AnOverflowMustGiveInfinity) {
  const std::string options = "--dtype f16 --shape 40x40x16 --epilogue pow=8";
  expect_ok("none", options);
  expect_wrong("saturate", options, "is 65504, expected inf");
  for (const std::string epilogue :
       {"pow=8", "pow=16+pow=16", "pow=16+pow=16+pow=0.01", "pow=16+pow=16+pow=16+gelu"}) {
    for (const CsvRecord& row :
         rows_of("native", "--dtype f16 bf16 f32 f64 --shape 70x70x16 --epilogue " + epilogue)) {
      EXPECT_EQ(row.at("status"), "ok") << row.at("name") << ": " << row.at("note");
    }
  }
}

}  // namespace
}  // namespace kb
