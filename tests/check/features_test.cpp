#include "faulty_plugin_test.h"

namespace kb {
namespace {

struct GeneralProduct : FaultyPluginTest {
  GeneralProduct() : FaultyPluginTest("general_plugin") {}
};

TEST_F(GeneralProduct, ARightKernelIsOkWithAllAtOnce) {
  expect_ok("none",
            "--dtype f32 u8 f8e4m3 --shape 5+0+3x9x7:NN --lda +3 --ldb 16 --ldc +1 --alpha 3 "
            "--beta -1 --weights packed --epilogue bias+relu");
  expect_ok("none",
            "--dtype bf16 --shape 9x5x7:TT --batch_count 3 --broadcast a --weights packed "
            "--weights_in a --beta 2");
}

TEST_F(GeneralProduct, IgnoringALeadingDimensionIsNamed) {
  const std::string all = "--dtype f32 i8 --shape 9x8x7:NN --lda +2 --ldb +3 --ldc +1";
  expect_wrong("lda", all, R"(^the kernel ignores lda; C\[1,0\] is)");
  expect_wrong("ldb", all, R"(^the kernel ignores ldb; C\[0,0\] is)");
  expect_wrong("ldc", all, R"(^the kernel ignores ldc; C\[1,0\] is)");
  expect_wrong("lda", all + " --batch_count 3", "^the kernel ignores lda;");
  expect_wrong("all_ld", "--dtype i8 --shape 9x8x7:TT --lda +2 --ldb +3 --ldc +1",
               "^the kernel ignores lda and ldb and ldc;");
}

TEST_F(GeneralProduct, PaddingMustBeNeitherUsedNorWritten) {
  const std::string all = "--dtype bf16 u8 f8e5m2fnuz --shape 9x8x7:NN --lda +2 --ldc +1";
  expect_wrong("padding_of_a", all, "^the kernel lets the padding of A reach C;");
  expect_wrong("padding_of_c", all, R"(the padding at C\[0,8\] was overwritten)");
  expect_wrong("write_padding_of_a", all, R"(the padding at A\[1,7\] was overwritten)");
}

TEST_F(GeneralProduct, IgnoringAlphaOrBetaIsNamed) {
  const std::string all = "--dtype f16 i8 f8e4m3 --shape 9x8x7 --alpha 3 --beta -2";
  expect_wrong("alpha", all, "^the kernel ignores alpha;");
  expect_wrong("beta", all, "^the kernel ignores beta;");
  expect_wrong("beta_1", all, "^the kernel takes beta as 1;");
  expect_wrong("alpha_times_c", all, "^the kernel multiplies beta C by alpha too;");
  expect_wrong("beta", "--dtype f16 f32 f8e5m2 --shape 9x8x7 --beta 1e-6", "ignores beta");
}

TEST_F(GeneralProduct, TimedCallsThatAddNothingAreWrong) {
  expect_wrong("idle_when_timed", "--dtype f32 i8 --shape 20x21x30 --beta 1", "after [0-9]+ calls");
}

TEST_F(GeneralProduct, MixingUpGroupsIsNamed) {
  expect_wrong("swap_groups", "--dtype f32 u8 --shape 5+2+3x9x7",
               R"(^the kernel uses the B of group 2 in group 0; C\[0,0\] of group 0 is)");
  expect_wrong("swap_groups", "--dtype f32 --shape 5+2+3x9x7 --epilogue pow+bias", "of group 2 in");
  expect_wrong("skip_empty", "--dtype f32 i8 --shape 5+0+3x9x7",
               R"(^the kernel uses the B of an empty group in group 2; C\[5,0\] of group 2 is)");
  expect_wrong("zero_times_empty", "--dtype f32 --shape 5+0+3x9x7",
               "^the kernel lets an empty group's B reach C;");
}

TEST_F(GeneralProduct, MisreadingABatchIsNamed) {
  const std::string batch = "--dtype f32 --shape 9x8x8 --batch_count 3";
  expect_wrong("first_b", batch, "^the kernel uses the first B for the whole batch;");
  expect_wrong("no_broadcast", batch + " --broadcast b", "^the kernel reads past the end of B");
}

TEST_F(GeneralProduct, TakingU8AsSignedIsNamed) {
  expect_wrong("signed", "--dtype u8 --shape 9x8x7 --raw_accumulators",
               "^the kernel takes A as signed;");
  expect_wrong("signed", "--dtype u8 --shape 9x8x7 --epilogue requantize", "takes A as signed");
}

TEST_F(GeneralProduct, ConfusingFp8TypesIsNamed) {
  for (const std::string other : {"f8e4m3", "f8e5m2", "f8e4m3fnuz", "f8e5m2fnuz"}) {
    std::string options = "--shape 9x8x7 --dtype";
    for (const std::string dtype : {"f8e4m3", "f8e5m2", "f8e4m3fnuz", "f8e5m2fnuz"}) {
      if (dtype != other) options += " " + dtype;
    }
    expect_wrong(other, options, "takes A, B and C as " + other + "[;,]");
    expect_wrong(other, options + " --raw_accumulators", "takes A and B as " + other + ";");
  }
}

TEST_F(GeneralProduct, TruncatingToFp8IsWrong) {
  expect_wrong("truncate", "--dtype f8e4m3 f8e5m2fnuz --shape 4x4x64 --shape 20x20x8",
               "results are truncated instead of rounded to the nearest f8");
}

TEST_F(GeneralProduct, AnAlphaThatMustOverflowFp8IsRefused) {
  expect_rows("none", "--dtype f8e4m3 --shape 2x2x4096 --alpha 1e6", "unsupported",
              "cannot be checked: .* overflow f8e4m3");
}

TEST_F(GeneralProduct, AWeakerCheckIsNoted) {
  const std::string fp8 = "--dtype f8e4m3 --shape 8x8x4 ";
  expect_ok("none", fp8 + "--alpha 1e6", "^A and B hold subnormals");
  expect_ok("none", fp8 + "--beta 1e6", "^C starts with zeros.*; C is reset before every call");
  expect_ok("none", fp8 + "--epilogue pow=16", "^most results are too small for f8e4m3");
}

TEST_F(GeneralProduct, KeepingOldWeightsIsNamed) {
  const std::string packed = "--dtype f32 --shape 9x8x7 --weights packed";
  expect_wrong("first_weights", packed, "keeps its old weights .* missed a change of B");
  expect_wrong("first_weights", packed + " --weights_in a", "missed a change of A");
  expect_wrong("first_weights" + kLongCalls, packed, "right until it was given new weights");
}

TEST_F(GeneralProduct, HonestPackingIsOkButMustReadInBounds) {
  const std::string packed = "--dtype f32 --shape 9x8x8 --weights packed";
  expect_ok("slow_pack", packed);
  expect_ok("no_packing", packed, "does not pack");
  expect_wrong("pack_past_end", packed, "reads past the end of B by 65 to 128 bytes");
}

TEST_F(GeneralProduct, ColdWeightsAreChecked) {
  const std::string options = "--dtype f32 --shape 1x64x256 --cache weights";
  expect_ok("none", options + " --weights packed --beta 1");
  expect_wrong("write_b", options, R"(the input B\[0,0\] was overwritten)");
}

TEST_F(GeneralProduct, ColdWeightsGetAColdControlOnlyWhereTheySetThePace) {
  const auto rows_with = [&](const std::string& cache) {
    return rows_of(
        "native",
        "--dtype f32 --shape 1x256x256 --shape 128x256x256 --iterations 12 --cache " + cache);
  };
  const std::vector<CsvRecord> hot = rows_with("hot");
  const std::vector<CsvRecord> weights = rows_with("weights");
  const auto control_kib = [](const CsvRecord& row) { return std::stoll(row.at("control")); };
  EXPECT_GT(control_kib(weights.at(0)), std::stoll(weights.at(0).at("pool_bytes")) / 2048);
  EXPECT_EQ(weights.at(1).at("control"), hot.at(1).at("control"));
}

}  // namespace
}  // namespace kb
