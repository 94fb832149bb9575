#include "backend_test.h"
#include "backends/common/compiler.h"
#include "backends/iree/iree_target.h"

namespace kb {
namespace {

TEST(IreeFlags, AUsersFlagReplacesOursWithOrWithoutDashes) {
  EXPECT_THAT(merge_iree_flags({"--level=O2", "--tiling"}, {"level=O3", "--tiling=false", "new"}),
              testing::ElementsAre("--level=O3", "--tiling=false", "--new"));
}

TEST_F(BackendTest, WithoutIreeOneMessageSaysHowToGetIt) {
  expect_refusal("--backend iree", "pip install iree-base-compiler iree-base-runtime",
                 {"PATH=/nowhere"});
  expect_refusal("--backend iree --target tpu", "such as gfx942");
}

class IreeTest : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (!find_program("iree-compile")) GTEST_SKIP() << "no iree-compile on PATH";
  }
};

TEST_F(IreeTest, IsRightOnTheCpu) {
  expect_ok(measure("--backend iree --shape 19x35x23:TN --dtype f16 f64"), 2);
  expect_ok(measure("--backend iree --shape 19x35x23:NT --dtype i8 --raw_accumulators "
                    "--batch_count 3 --threads 1"),
            1);
}

TEST_F(IreeTest, ExpressesEveryFeature) {
  const std::string all = "--backend iree --lda +3 --ldb +1 --ldc +2 --alpha -3 --beta 2 ";
  expect_ok(measure(all + "--shape 4+0+5x20x17:TN --dtype f8e4m3 --weights packed"), 1);
  expect_ok(measure(all + "--shape 9x20x17:TT --dtype u8 --batch_count 2 --broadcast a "
                          "--weights packed --weights_in a"),
            1);
}

TEST_F(IreeTest, PacksEachCopyOfColdWeights) {
  const Rows result = measure(
      "--backend iree --shape 2x1024x1024 --dtype f32 --beta 1 --weights packed --cache weights");
  expect_ok(result, 1);
  EXPECT_THAT(result.rows.at(0).at("note"), Not(HasSubstr("unpacked")));
}

TEST_F(IreeTest, TheHashIsTheDumpedModulesMd5WhereverItWasBuilt) {
  const std::string words = "--backend iree --shape 8x8x8 --dtype i8";
  const Rows dumped = measure(words + " --dump_dir dump");
  expect_ok(dumped, 1);
  const std::string hash = dumped.rows.at(0).at("vmfb_hash");
  EXPECT_THAT(run_command({"md5sum", "dump/gemm_8_8_8_i8_i32_tB/iree/gemm.vmfb"}).out,
              HasSubstr(hash));
  // A flag that changes nothing has the module built again, in another folder.
  EXPECT_EQ(measure(words + " --Xiree_compile mlir-disable-threading").rows.at(0).at("vmfb_hash"),
            hash);
}

TEST_F(IreeTest, SaysWhenItRunsOnOtherThreadsThanAsked) {
  const std::string words = "--shape 8x8x8 --dtype i8 --backend iree:";
  const Rows result = measure(words + "device=local-sync");
  expect_ok(result, 1);
  EXPECT_THAT(result.rows.at(0).at("note"), HasSubstr("runs on 1 thread, not 2"));
  EXPECT_THAT(result.err, testing::ContainsRegex("IREE [0-9].*_runtime.*[.]so"));
  expect_refusal(words + "runtime_flags=task_topology_group_count=1", "use threads=N");
}

TEST_F(IreeTest, ABadFlagIsAnErrorRow) {
  const Rows result =
      measure("--backend iree --shape 8x8x8 --dtype f32 --Xiree_compile no-such-flag");
  EXPECT_EQ(result.exit_code, 3);
  EXPECT_THAT(result.rows.at(0).at("note"), HasSubstr("no-such-flag"));
}

TEST_F(IreeTest, CompilesForAnAbsentGpu) {
  for (const std::string target : {"gfx942", "sm_90"}) {
    const Rows result =
        measure("--backend iree --shape 128x128x128 --dtype f16 --device 99 --target " + target);
    EXPECT_EQ(result.rows.at(0).at("status"), "unsupported");
    EXPECT_THAT(result.rows.at(0).at("note"), HasSubstr("compiled for " + target));
    EXPECT_EQ(result.rows.at(0).at("vmfb_hash").size(), 32);
  }
}

}  // namespace
}  // namespace kb
