#include "faulty.h"
#include "program.h"

namespace kb {
namespace {

struct Fault {
  std::string name;
  std::string status;
  std::string note;
};

void PrintTo(const Fault& fault, std::ostream* out) { *out << fault.name; }

class FaultyLibrary : public ProgramTest, public testing::WithParamInterface<Fault> {};

TEST_P(FaultyLibrary, FailsItsRowAloneWithANoteThatLocatesTheFault) {
  const Fault& fault = GetParam();
  const Outcome outcome =
      run({"--dtype", "f32", "--shape", "20x21x300", "--shape", "9x9x9", "--backend",
           faulty("none"), "--backend", faulty(fault.name, "20"), "--iterations", "2", "--timeout",
           fault.name == "hang" ? "0.3" : "60", "-o", "-"});
  EXPECT_EQ(outcome.exit_code, 3) << outcome.err;
  const auto rows = parse_records(outcome.out);
  ASSERT_EQ(rows.size(), 4U);
  EXPECT_EQ(rows[1].at("status"), fault.status);
  EXPECT_THAT(rows[1].at("note"), testing::ContainsRegex(fault.note));
  EXPECT_EQ(rows[1].at("ok"), "False");
  EXPECT_EQ(rows[1].at("mean_microseconds"), "nan");
  EXPECT_EQ(rows[1].at("tflops"), "nan");
  EXPECT_EQ(rows[1].at("speedup"), "");
  for (const int other : {0, 2, 3}) EXPECT_EQ(rows[other].at("ok"), "True") << other;
  EXPECT_THAT(outcome.err, HasSubstr("FAILED gemm_20_21_300_f32_f32_tB on " + fault.name));
}

INSTANTIATE_TEST_SUITE_P(
    Checker, FaultyLibrary,
    testing::Values(Fault{"one_element", "wrong", R"(C\[5,7\] is .*; 1 of 420 elements is wrong)"},
                    Fault{"unwritten", "wrong", R"(C\[5,7\] was not written)"},
                    Fault{"nan", "wrong", R"(C\[5,7\] is nan)"},
                    Fault{"edge", "wrong",
                          "100 of 420 elements are wrong, in rows 0-19 and columns 16-20"},
                    Fault{"last_k", "wrong", "4[0-9]+ of 420 elements are wrong"},
                    Fault{"tf32", "wrong", "of 420 elements are wrong"},
                    Fault{"bf16_sums", "wrong", "of 420 elements are wrong"},
                    Fault{"first_call_only", "wrong", "keeps a result.* from an earlier call"},
                    Fault{"overwrite_a", "wrong", R"(the input A\[3,2\] was overwritten)"},
                    Fault{"overwrite_b", "wrong", R"(the input B\[3,2\] was overwritten)"},
                    Fault{"past_c", "wrong", "written just past the end of C"},
                    Fault{"before_c", "wrong", "written 4 bytes before the start of C"},
                    Fault{"crash", "crashed", "SIGSEGV.*first call"},
                    Fault{"exit", "crashed", "exited with code 0.*giving up"},
                    Fault{"hang", "timeout", "no answer.*first call"}),
    testing::PrintToStringParamName());

using Checker = ProgramTest;

TEST_F(Checker, ChatterIsHarmless) {
  const Outcome outcome = run({"--dtype", "f32", "--shape", "20x21x30", "--backend",
                               faulty("chatter"), "--iterations", "2", "-o", "-"});
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_THAT(outcome.out, Not(HasSubstr("on,stdout")));
  EXPECT_EQ(parse_records(outcome.out).size(), 1U);
}

TEST_F(Checker, SeesACrashAlsoUnderACallerThatIgnoresChildren) {
  const Outcome outcome =
      run_command({"env", "--ignore-signal=CHLD", kProgram, "--dtype", "f32", "--shape", "2x2x2",
                   "--backend", faulty("crash"), "-o", "-"});
  EXPECT_EQ(parse_records(outcome.out).at(0).at("status"), "crashed");
}

TEST_F(Checker, FindsFaultsInAColdPoolAndInABatch) {
  const Outcome outcome =
      run({"--dtype", "f32", "--shape", "20x21x30", "--batch_count", "3", "--cache", "cold",
           "--backend", faulty("none"), "--backend", faulty("one_element"), "--backend",
           faulty("overwrite_a"), "--iterations", "1", "-o", "-"});
  const auto rows = parse_records(outcome.out);
  ASSERT_EQ(rows.size(), 3U) << outcome.err;
  EXPECT_EQ(rows[0].at("status"), "ok");
  EXPECT_EQ(rows[0].at("cache"), "cold");
  EXPECT_GT(std::stoll(rows[0].at("pool_bytes")), 1 << 20);
  EXPECT_THAT(rows[1].at("note"), HasSubstr("C[5,7] of batch 0"));
  EXPECT_THAT(rows[1].at("note"), HasSubstr("3 of 1260"));
  EXPECT_THAT(rows[2].at("note"), HasSubstr("A[3,2] of batch 0 was overwritten"));
}

}  // namespace
}  // namespace kb
