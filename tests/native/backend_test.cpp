#include "machine/machine.h"
#include "native_test.h"
#include "runtime/isa.h"

namespace kb {
namespace {

using testing::EndsWith;
using testing::StartsWith;
using NativeBackend = NativeTest;

TEST_F(NativeBackend, IsRightAcrossRealCacheBlocksInEveryTypeAndLayout) {
  const auto rows =
      checked_rows({"--dtype", "f16,bf16,i8,f32,f64", "--shape", "301x419x2311:NN", "--shape",
                    "301x419x2311:TT", "--shape", "1013x7x4099:NT", "--shape", "4099x3x1013:TN"});
  EXPECT_EQ(rows.size(), 20);
}

TEST_F(NativeBackend, ChecksEveryProductOfABatch) {
  checked_rows({"--dtype", "bf16,i8", "--raw_accumulators", "--batch_count", "37", "--shape",
                "70x70x64:NT", "--shape", "1x64x700:NN"});
}

TEST_F(NativeBackend, PacksWeightsOnEitherSideAcrossRealCacheBlocks) {
  for (const char* const side : {"a", "b"}) {
    auto rows =
        checked_rows({"--dtype", "f32,f16,bf16,i8,u8,f8e4m3", "--weights", "packed", "--weights_in",
                      side, "--shape", *side == 'a' ? "531x{3,29}x9001:NN" : "{3,29}x531x9001:NT"});
    ASSERT_EQ(rows.size(), 12);
    EXPECT_THAT(rows[1]["kernel"], HasSubstr("_prepacked_"));
  }
}

TEST_F(NativeBackend, TakesEverySettingAtOnceInEveryType) {
  const std::vector<std::string> settings = {
      "--dtype",    "f16,bf16,i8,f32,f64,u8,f8e4m3,f8e5m2,f8e4m3fnuz,f8e5m2fnuz",
      "--weights",  "none,packed",
      "--lda",      "+3",
      "--ldb",      "+16",
      "--ldc",      "+1",
      "--alpha",    "2",
      "--beta",     "-1",
      "--epilogue", "bias+relu",
      "--shape"};
  for (const std::vector<std::string>& more : std::vector<std::vector<std::string>>{
           {"5+0+17+1x96x70:TN"}, {"9x70x130", "--batch_count", "3", "--broadcast", "a"}}) {
    std::vector<std::string> arguments = settings;
    arguments.insert(arguments.end(), more.begin(), more.end());
    EXPECT_EQ(checked_rows(arguments).size(), 20);
  }
}

TEST_F(NativeBackend, PacksEveryCopyOfColdWeights) {
  auto rows = checked_rows(
      {"--dtype", "i8", "--weights", "packed", "--cache", "weights", "--shape", "9+0+4x200x300"});
  EXPECT_THAT(rows.at(0)["kernel"], HasSubstr("_prepacked_"));
}

TEST_F(NativeBackend, SaysWhereItLeavesConstantWeightsAsTheyAre) {
  auto rows = checked_rows({"--dtype", "f32", "--weights", "packed", "--shape", "2000x1x2000"});
  EXPECT_THAT(rows.at(0)["kernel"], HasSubstr("_dot_"));
  EXPECT_THAT(rows.at(0)["note"], HasSubstr("as they are stored"));
}

TEST_F(NativeBackend, FusesEachWritingOfTheEpilogues) {
  auto rows = checked_rows({"--dtype", "f32,f64,f16", "--shape", "50x83x40", "--epilogue",
                            "bias+gelu+relu3+pow", "--backend", "native", "--backend",
                            "native:relu3=branch,pow=fast", "--backend", "native:pow=libm"});
  ASSERT_EQ(rows.size(), 9);
  EXPECT_THAT(rows[1]["kernel"], EndsWith("+relu3_branch+pow_fast"));
  EXPECT_NE(rows[0]["vmfb_hash"], rows[1]["vmfb_hash"]);
  checked_rows({"--dtype", "i8", "--shape", "50x83x40", "--shape", "2x900x333", "--epilogue",
                "bias+relu+requantize"});
}

TEST_F(NativeBackend, AddressesAnOperandOverTwoGibibytes) {
  if (available_memory() < 4LL << 30) GTEST_SKIP() << "needs 4 GiB of free memory";
  checked_rows({"--dtype", "i8", "--raw_accumulators", "--shape", "33001x2x65600:NT", "--shape",
                "2x33001x65600:NN"});
}

TEST_F(NativeBackend, IsaIsACapAndNeverARaise) {
  const std::vector<std::string> problem = {"--dtype", "i8", "--shape", "64x64x64", "--backend"};
  const auto kernel_under = [&](const std::string& backend) {
    std::vector<std::string> arguments = problem;
    arguments.push_back(backend);
    return checked_rows(arguments).at(0)["kernel"];
  };
  EXPECT_THAT(kernel_under("native:isa=portable"), StartsWith("portable_"));
  const std::string kernel = kernel_under("native:isa=" + known_isa_levels().back());
  EXPECT_THAT(detected_isa_levels(), testing::Contains(kernel.substr(0, kernel.find('_'))));
}

TEST_F(NativeBackend, KernelForcesOneAndSkipsWhatItCannotDo) {
  const std::string name = "portable_dot_f32_6x2";
  const Outcome outcome =
      run({"--dtype", "f32", "--shape", "40x2x50", "--shape", "40x40x50", "--backend",
           "native:kernel=" + name, "--iterations", "1", "-o", "-"});
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  auto rows = parse_records(outcome.out);
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(rows[0]["kernel"], name);
  EXPECT_EQ(rows[0]["ok"], "True");
  EXPECT_EQ(rows[1]["status"], "unsupported");
}

TEST_F(NativeBackend, WrongKeysGetTheChoicesBeforeAnythingRuns) {
  for (const auto& [backend, choice] : std::map<std::string, std::string>{
           {"native:isa=sse9", "portable"},
           {"native:kernel=portable_quick", "portable_hybrid_f32_6x8"},
           {"native:kernel=quick", "explain"},
           {"native:pow=rough", "accurate"}}) {
    const Outcome outcome = run({"--backend", backend, "-o", "-"});
    EXPECT_EQ(outcome.exit_code, 2) << backend;
    EXPECT_THAT(outcome.err, HasSubstr(choice));
    EXPECT_EQ(outcome.out, "");
  }
}

}  // namespace
}  // namespace kb
