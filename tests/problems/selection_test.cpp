#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "listing.h"
#include "problems/selection.h"
#include "support/text.h"

namespace kb {
namespace {

using Selecting = Listing;

TEST_F(Selecting, DefaultsToSquareInFourDtypes) {
  const Words names = column("name", {});
  ASSERT_EQ(names.size(), 28U);
  EXPECT_EQ(names[0], "gemm_128_128_128_f16_f32_tB");
  EXPECT_EQ(names[7], "gemm_128_128_128_bf16_f32_tB");
  EXPECT_EQ(names[14], "gemm_128_128_128_i8_i32_tB");
  EXPECT_EQ(names[27], "gemm_8192_8192_8192_f32_f32_tB");
  EXPECT_EQ(notices_, "");
}

TEST_F(Selecting, GivesTheIntensitiesThatIreeKernelBenchmarkPublishes) {
  const Words cube = {"--shape", "128x128x128", "--dtype", "f16,i8"};
  EXPECT_THAT(column("arithmetic_intensity", cube), ElementsAre("42.6667", "85.3333"));
  Words raw = cube;
  raw.push_back("--raw-accumulators");
  EXPECT_THAT(column("arithmetic_intensity", raw), ElementsAre("32.0000", "42.6667"));
}

TEST_F(Selecting, HasTheWholeCatalogue) {
  const std::map<std::string, size_t> sizes = {{"llama8b_prefill", 4},
                                               {"llama13bmatvec", 20},
                                               {"llama70bmatvec", 20},
                                               {"llama13bskinny", 100},
                                               {"llama70bskinny", 100},
                                               {"gpt4compute", 12},
                                               {"llama70bmemory", 3},
                                               {"compute", 3},
                                               {"unet", 30},
                                               {"square", 7},
                                               {"tk", 5},
                                               {"gpt4memory", 15}};
  const std::string tags = run({"list", "--tags"}).out;
  for (const auto& [tag, size] : sizes) {
    EXPECT_EQ(column("tag", {"--tag", tag, "--dtype", "i8"}), Words(size, tag));
    EXPECT_THAT(tags, HasSubstr(tag));
  }
  // The five of tk are also unet's, and are measured once.
  EXPECT_EQ(column("count", {"--tag", "all", "--dtype", "i8"}), Words(314, "1"));
}

TEST_F(Selecting, TakesListsInAnyForm) {
  const Words expected = {"i8", "f64", "f16"};
  EXPECT_EQ(column("dtype", {"--shape", "1x2x3", "--dtypes", "i8", "f64", "f16"}), expected);
  EXPECT_EQ(column("dtype", {"--shape", "1x2x3", "--dtype", "I8, f64", "--dtype=f16,i8"}),
            expected);
  EXPECT_THAT(problems({"--dtype", "f32", "--shape", "1x{2,3}x4:tt,5X6X7"}),
              ElementsAre("1x2x4:TT f32>f32 *1", "1x3x4:TT f32>f32 *1", "5x6x7:NT f32>f32 *1"));
}

TEST_F(Selecting, MatchesRegexesFromTheStartOverTheCatalogue) {
  EXPECT_EQ(list({"--dtype", "i8", "--tag_regex", R"(llama\d+bmatvec)"}).size(), 40U);
  EXPECT_THAT(column("tag", {"--config_regex", "gemm_2_1280_.*_i8"}),
              ElementsAre("llama70bmemory"));
  EXPECT_THAT(refusal({"--tag_regex", "matvec"}), HasSubstr("matches the start of no tag"));
  EXPECT_THAT(refusal({"--config_regex", "128"}), HasSubstr("nothing is selected"));
  EXPECT_THAT(refusal({"--tag_regex", "("}), HasSubstr("not a regular expression"));
}

TEST_F(Selecting, ReadsRegexesAsEcmaScriptDoes) {
  for (const char* const regex : {"(?!.*_tB)", "(?=.*_2_)[^]*", R"(gemm_(\d)_\1_)",
                                  R"(\u0067emm_[[:digit:]]+?_2)", "(x)?\\1.*32$"}) {
    EXPECT_THAT(
        problems({"--dtype", "f32", "--shape", "2x2x3:NN", "3x4x5", "--config_regex", regex}),
        ElementsAre("2x2x3:NN f32>f32 *1"))
        << regex;
  }
}

TEST_F(Selecting, BoundsTheWorkOfARegex) {
  EXPECT_EQ(list({"--config_regex", R"((\w+_?)+tA$)"}), list({"--config_regex", ".*tA$"}));
  EXPECT_THAT(refusal({"--config_regex", R"((\w+_?)+\W)"}), HasSubstr("limit of 1000000 steps"));
  EXPECT_THAT(refusal({"--tag_regex", std::string(50'000, '(') + std::string(50'000, ')')}),
              HasSubstr("too deeply nested"));
  EXPECT_THAT(refusal({"--tag_regex", "((a{999}){999}){999}"}), HasSubstr("too large"));
  EXPECT_THAT(refusal({"--tag_regex", "*"}), HasSubstr("any text is .*"));
}

TEST_F(Selecting, FiltersByLayout) {
  EXPECT_THAT(column("name", {"--tag", "compute", "--dtype", "i8", "--variants", "TN", "nn"}),
              ElementsAre("gemm_4096_4096_8192_i8_i32", "gemm_4096_4096_8192_i8_i32_tA"));
  EXPECT_THAT(refusal({"--variants", "TT"}), HasSubstr("nothing is selected"));
}

TEST_F(Selecting, LeavesF32OutOfRawAccumulators) {
  EXPECT_THAT(column("result_dtype", {"--shape", "1x2x3", "--raw_accumulators"}),
              ElementsAre("f32", "f32", "i32"));
  EXPECT_EQ(notices_, "");
  EXPECT_EQ(list({"--dtype", "f32,i8", "--raw_accumulators"}).size(), 7U);
  EXPECT_EQ(split(notices_, "\n").size(), 1U);
  EXPECT_THAT(refusal({"--dtype", "f32", "--raw_accumulators"}), HasSubstr("f32 is left out"));
}

TEST_F(Selecting, NamesBatchesAndEpilogues) {
  EXPECT_THAT(column("name", {"--shape", "1x2x3:TN", "--dtype", "f32", "--batch_count", "8",
                              "--epilogue", "bias+pow=0.5"}),
              ElementsAre("gemm_1_2_3_f32_f32_tA_b8_bias_pow0.5"));
}

TEST_F(Selecting, LeavesOutOnlyDefaultDtypesThatAnEpilogueDoesNotSuit) {
  EXPECT_THAT(column("dtype", {"--shape", "1x2x3", "--epilogue", "gelu"}),
              ElementsAre("f16", "bf16", "f32"));
  EXPECT_THAT(notices_, HasSubstr("i8 is left out"));
  EXPECT_THAT(column("dtype", {"--shape", "1x2x3", "--epilogue", "requantize"}), ElementsAre("i8"));
  EXPECT_THAT(refusal({"--dtype", "i8,f32", "--epilogue", "gelu"}), HasSubstr("does not suit i8"));
  EXPECT_THAT(refusal({"--epilogue", "requantize+relu"}), HasSubstr("must come last"));
}

TEST(Requantize, DefaultScaleSpreadsResultsOverI8) {
  std::mt19937 random(1);
  for (const int64_t k : {4, 64, 1024}) {
    const Problem problem{.k = k, .epilogue = parse_epilogue("requantize")};
    const double scale = problem.parameter_of(problem.epilogue[0]);
    int saturated = 0;
    int large = 0;
    for (int trial = 0; trial < 1000; ++trial) {
      int sum = 0;
      for (int i = 0; i < k; ++i) {
        sum += static_cast<int8_t>(random()) * static_cast<int8_t>(random());
      }
      saturated += std::abs(sum * scale) > 127;
      large += std::abs(sum * scale) > 64;
    }
    EXPECT_LT(saturated, 15) << k;
    EXPECT_GT(large, 80) << k;
  }
}

TEST_F(Selecting, SpreadsASubsetOverTagsAndDtypes) {
  const Words arguments = {"--tag", "all", "--max_kernels", "22"};
  const std::vector<CsvRecord> rows = list(arguments);
  EXPECT_EQ(rows, list(arguments));
  std::map<std::string, int> by_tag;
  std::set<std::string> dtypes;
  for (const CsvRecord& row : rows) ++by_tag[row.at("tag")], dtypes.insert(row.at("dtype"));
  EXPECT_EQ(by_tag.size(), 11U);
  EXPECT_THAT(by_tag, testing::Each(testing::Pair(testing::_, 2)));
  EXPECT_EQ(dtypes.size(), 4U);
  EXPECT_EQ(list({"--max_kernels", "1000"}).size(), 28U);
}

TEST(Shards, PartitionTheSelectionInBalance) {
  const Selected whole = select_problems({.tags = {"all"}});
  for (const int parts : {2, 3, 8}) {
    std::multiset<int64_t> positions;
    std::vector<double> operations;
    for (int part = 1; part <= parts; ++part) {
      const Selected shard =
          select_problems({.tags = {"all"}, .shard = fmt::format("{}/{}", part, parts)});
      EXPECT_EQ(shard.shard.selection_hash, whole.shard.selection_hash);
      EXPECT_TRUE(std::ranges::is_sorted(shard.positions));
      operations.push_back(0);
      for (size_t i = 0; i < shard.entries.size(); ++i) {
        EXPECT_EQ(shard.entries[i].problem, whole.entries[shard.positions[i]].problem);
        positions.insert(shard.positions[i]);
        operations.back() += shard.entries[i].problem.operations();
      }
    }
    EXPECT_TRUE(std::ranges::equal(positions, whole.positions));
    EXPECT_LT(std::ranges::max(operations) / std::ranges::min(operations), parts < 8 ? 1.6 : 4);
  }
}

TEST_F(Selecting, RefusesBadOptionsWithTheCause) {
  const std::pair<Words, std::string> cases[] = {
      {{"--dtype", "fp61"}, "f16, bf16, i8, f32, f64"},
      {{"--dtype", "i32"}, "unknown dtype"},
      {{"--tag", "sqare"}, "square"},
      {{"--variants", "NX"}, "NN, NT, TN, TT"},
      {{"--shape", "1x2"}, "not a shape"},
      {{"--shape", "1xx2x3"}, "not a shape"},
      {{"--shape", "1x-2x3"}, "not a shape"},
      {{"--shape", "0x2x3"}, "size of 0"},
      {{"--shape", "2147483648x1x1"}, "limit of 2147483647"},
      {{"--shape", "99999999999999999999999x1x1"}, "limit of 2147483647"},
      {{"--shape", "2147483647x2147483647x2147483647"}, "1 EiB"},
      {{"--shape", "1000000x1000000x1", "--batch_count", "2147483647"}, "1 EiB"},
      {{"--batch_count", "0"}, "batch count is 0"},
      {{"--max_kernels", "0"}, "at least 1"},
      {{"--epilogue", "silu"}, "bias, relu, gelu"},
      {{"--epilogue", "pow=nan"}, "takes a number"},
      {{"--epilogue", "relu=2"}, "takes no value"},
      {{"--shard", "0/2"}, "K from 1 to N"},
      {{"--shard", "3/2"}, "K from 1 to N"},
      {{"--shard", "3"}, "K from 1 to N"},
      {{"--shard", "29/29"}, "only 28 problems"},
      {{"--tokens", "4"}, "config.json"},
      {{"--problems", "absent"}, "cannot read absent"},
      {{"--problems", "."}, "cannot read ."},
  };
  for (const auto& [arguments, cause] : cases) EXPECT_THAT(refusal(arguments), HasSubstr(cause));
}

}  // namespace
}  // namespace kb
