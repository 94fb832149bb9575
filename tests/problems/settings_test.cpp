#include <random>
#include <set>
#include <unordered_set>

#include "listing.h"
#include "problems/fields.h"
#include "problems/toml_set.h"

namespace kb {
namespace {

using SettingOptions = Listing;

TEST_F(SettingOptions, GiveEveryCombination) {
  EXPECT_THAT(problems({"--shape", "4x5x6", "--dtype", "f32", "--weights", "none", "packed",
                        "--beta", "0,-1", "--alpha", "-.5"}),
              ElementsAre("4x5x6:NT f32>f32 alpha-0.5 *1", "4x5x6:NT f32>f32 alpha-0.5 beta-1 *1",
                          "4x5x6:NT f32>f32 packed alpha-0.5 *1",
                          "4x5x6:NT f32>f32 packed alpha-0.5 beta-1 *1"));
  EXPECT_THAT(
      problems({"--shape", "4x5x6:TN", "--dtype", "u8,f8E5M2FNUZ", "--lda", "+1", "--ldb", "8"}),
      ElementsAre("4x5x6:TN u8>i8 lda5 ldb8 *1", "4x5x6:TN f8e5m2fnuz>f8e5m2fnuz lda5 ldb8 *1"));
  EXPECT_THAT(problems({"--shape", "{1+0+2,3}x5x6", "--dtype", "f32"}),
              ElementsAre("3x5x6:NT f32>f32 g1+0+2 *1", "3x5x6:NT f32>f32 *1"));
}

TEST_F(SettingOptions, AtTheirDefaultsChangeNothing) {
  EXPECT_EQ(list({"--shape=4x5x6", "--weights=none", "--weights_in=b", "--lda=6", "--ldb=+0",
                  "--ldc=5", "--alpha=1.0", "--beta=-0", "--broadcast=none", "--groups=none"}),
            list({"--shape=4x5x6"}));
}

TEST_F(SettingOptions, ChangeTheBytes) {
  const auto intensity = [&](Words arguments) {
    arguments.insert(arguments.end(), {"--dtype", "i8"});
    return column("arithmetic_intensity", arguments).at(0);
  };
  EXPECT_EQ(intensity({"--shape=6x6x6", "--lda=100"}), "4.0000");
  EXPECT_EQ(intensity({"--shape=6x6x6", "--beta=1"}), "3.0000");
  EXPECT_EQ(intensity({"--shape=6x6x6", "--batch_count=2", "--broadcast=b"}), "4.8000");
  EXPECT_EQ(intensity({"--shape=2+0+4x6x6"}), "3.0000");
}

TEST_F(SettingOptions, ThatGiveOneRowAreMeasuredAndCountedOnce) {
  const std::string table = "M,N,K,dtype,count,weights_in\n4,5,6,f32,3,a\n4,5,6,f32,4,b\n";
  EXPECT_THAT(import(table), ElementsAre("4x5x6:NT f32>f32 *7"));
  EXPECT_THAT(import(table, {"--lda", "6", "+0"}), ElementsAre("4x5x6:NT f32>f32 *7"));
  EXPECT_THAT(import(table, {"--weights", "packed"}),
              ElementsAre("4x5x6:NT f32>f32 packed wA *3", "4x5x6:NT f32>f32 packed *4"));
}

TEST_F(SettingOptions, FindTheWeightsInTheLargerOperandOfTheCataloguesSkinnyShapes) {
  for (CsvRecord& row : list({"--tag", "all", "--dtype", "i8", "--weights", "packed"})) {
    const bool is_a = std::stoi(row["N"]) <= 32 && std::stoi(row["M"]) > 32;
    EXPECT_EQ(row["weights_in"], is_a ? "a" : "b") << row["name"];
    EXPECT_TRUE(row["name"].ends_with(is_a ? "_packed_wA" : "_packed")) << row["name"];
  }
  EXPECT_THAT(column("name", {"--config_regex", "gemm_32000_1_5120_i8", "--weights=packed",
                              "--weights_in=b"}),
              ElementsAre("gemm_32000_1_5120_i8_i32_tB_packed"));
}

TEST_F(SettingOptions, ThatMakeNoSenseAreRefusedWithTheProblem) {
  const std::pair<Words, std::string> cases[] = {
      {{"--lda", "256"}, "gemm_512_512_512_f16_f32_tB: lda is 256, but a stored row has 512"},
      {{"--lda", "+2147483647"}, "gemm_128_128_128_f16_f32_tB: lda is 2147483775"},
      {{"--ldc", "-1"}, "ldc is '-1'"},
      {{"--ldb", ""}, "ldb needs a value"},
      {{"--alpha", "0"}, "leaves no product"},
      {{"--alpha", "inf"}, "must be a number"},
      {{"--beta", "1e30"}, "magnitude must be"},
      {{"--alpha", "0.5", "--dtype", "u8"}, "u8 takes only whole numbers"},
      {{"--weights", "q4_0"}, "quantised formats are not supported"},
      {{"--weights_in", "none"}, "must be a or b"},
      {{"--broadcast", "a"}, "the batch count is 1"},
      {{"--shape", "1+2x3x4", "--batch_count", "2"},
       "g1+2: a grouped product cannot also be a batch"},
      {{"--shape", "1+2x3x4", "--weights_in", "a"}, "the weights cannot be A"},
      {{"--config_regex", "gemm_4000_2_", "--groups", "1+3999"}, "the weights cannot be A"},
      {{"--groups", "1+2"}, "M is 128, but the groups have 3 rows"},
      {{"--shape", "0+0x3x4"}, "a size of 0"},
      {{"--shape", "1++2x3x4"}, "joined by +"},
      {{"--shape", "3x1+2x4"}, "not a shape"},
  };
  for (const auto& [arguments, cause] : cases) EXPECT_THAT(refusal(arguments), HasSubstr(cause));
}

TEST_F(SettingOptions, AreBounded) {
  const std::string groups = join(Words(kMaxGroups, "1"), "+");
  Words sizes;
  for (int size = 1; size <= 100; ++size) sizes.push_back(std::to_string(size));
  const std::string list = join(sizes, ",");
  EXPECT_THAT(refusal({"--shape", groups + "+1x2x3"}), HasSubstr("limit of 4096"));
  EXPECT_THAT(refusal({"--shape", fmt::format("{0}x{{{1}}}x{{{1}}}", groups, list)}),
              HasSubstr("groups in all problems"));
  EXPECT_THAT(refusal({"--alpha", list, "--beta", list}), HasSubstr("1000 combinations"));
}

TEST_F(SettingOptions, NeedSuitOnlyWhatIsKept) {
  EXPECT_THAT(
      column("M", {"--tag=square", "--dtype=i8", "--lda=256", "--config_regex=gemm_(128|256)_"}),
      ElementsAre("128", "256"));
  EXPECT_THAT(column("dtype", {"--shape=1x2x3", "--beta=0.5"}), ElementsAre("f16", "bf16", "f32"));
  EXPECT_THAT(notices_, HasSubstr("i8 is left out"));
  EXPECT_THAT(import("M,N,K,dtype,batch\n1,2,3,i8,1\n1,2,3,i8,2\n", {"--broadcast=b"}),
              ElementsAre("1x2x3:NT i8>i8 *1", "1x2x3:NT i8>i8 b2 bcastB *1"));
}

// Few values for each field, so that many problems differ in only one.
Problem random_problem(std::mt19937& random) {
  const auto one_of = [&]<class Value>(std::initializer_list<Value> values) {
    return values.begin()[random() % 2 == 0 ? 0 : random() % values.size()];
  };
  while (true) {
    Problem p{.m = one_of({12, 1}), .n = one_of({12, 2}), .k = 12, .batch = one_of({1, 2})};
    p.set_dtype(kOperandDtypes[random() % std::size(kOperandDtypes)], one_of({false, true}));
    p.groups.resize(one_of({0, 2, 3, 12}));
    for (int64_t row = 0; row < p.m && !p.groups.empty(); ++row) {
      ++p.groups[random() % p.groups.size()];
    }
    p.a.transposed = one_of({false, true});
    p.b.transposed = one_of({false, true});
    for (Operand* const x : {&p.a, &p.b, &p.c}) x->padding = one_of({0, 1, 1000});
    p.input(one_of({Input::a, Input::b})).broadcast = one_of({false, true});
    p.weights_in = one_of({Input::b, Input::a});
    p.input(p.weights_in).constant = one_of({false, true});
    p.alpha = one_of({1.0, -1.0, 0.1, 1e-6, 1.0 / 3, 1e6});
    p.beta = one_of({0.0, 1.0, -2.5, 1.125});
    p.epilogue = parse_epilogue(one_of({"", "bias+relu", "pow=0.5"}));
    try {
      p.validate();
      return p;
    } catch (const Error&) {
      continue;
    }
  }
}

TEST(Fields, GiveDistinctProblemsDistinctNamesAndReadBackFromText) {
  std::mt19937 random(1);
  std::map<std::string, Problem> by_row;
  std::set<size_t> hashes;
  for (int trial = 0; trial < 5000; ++trial) {
    const Problem problem = random_problem(random);
    Problem again;
    for (const Field& field : problem_fields()) field.parse(field.text(problem), again);
    ASSERT_EQ(again, problem) << problem.name();
    const std::string row = problem.name().append(name_of(problem.result()));
    const Problem& first = by_row.emplace(row, problem).first->second;
    ASSERT_TRUE(SameRow()(first, problem)) << row;
    hashes.insert(ProblemHash()(problem));
  }
  EXPECT_LT(by_row.size(), 5000U);
  EXPECT_EQ(hashes.size(), by_row.size());
}

TEST_F(SettingOptions, ReadBackFromSetsAndTables) {
  std::mt19937 random(2);
  std::unordered_set<Problem, ProblemHash, SameRow> distinct;
  std::vector<Entry> entries;
  while (entries.size() < 500) {
    const Problem problem = random_problem(random);
    if (distinct.insert(problem).second) {
      entries.push_back({problem, "tag", 9, 1 + std::ssize(entries) % 9});
    }
  }
  replace_file("first.toml", toml_set_text(entries, true));
  list({"--problems", "first.toml", "-o", "second.csv"});
  list({"--problems", "second.csv", "-o", "third.toml"});
  const ProblemSet again = read_toml_set(read_file("third.toml"), "third.toml");
  ASSERT_EQ(again.problems.size(), entries.size());
  for (size_t i = 0; i < entries.size(); ++i) {
    EXPECT_EQ(again.problems[i].entry.problem, entries[i].problem) << entries[i].problem.name();
    EXPECT_EQ(again.problems[i].entry.layers, entries[i].layers);
  }
}

}  // namespace
}  // namespace kb
