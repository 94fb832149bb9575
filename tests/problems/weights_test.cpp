#include "listing.h"

namespace kb {
namespace {

class DefaultCache : public Listing {
 protected:
  // Whether the weights of `input` come from memory. `explain` says so without measuring.
  bool is_weights(const std::string& input, Words arguments = {}) {
    replace_file("input", input);
    arguments.insert(arguments.begin(), {"explain", "--problems", "input", "--max_kernels", "1"});
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return outcome.err.find("(--cache weights)") != std::string::npos;
  }
};

// Each block has seven layers of 0.5 MiB.
std::string model_of(int blocks) {
  return fmt::format(
      R"({{"model_type": "llama", "architectures": ["LlamaModel"], "dtype": "bfloat16",
      "hidden_size": 512, "intermediate_size": 512, "num_hidden_layers": {}}})",
      blocks);
}

std::string repeated(const std::string& line, int times) {
  std::string text;
  for (int i = 0; i < times; ++i) text += line + '\n';
  return text;
}

TEST_F(DefaultCache, CountsEachLayerOfAModelOnceWhateverTheTokens) {
  EXPECT_FALSE(is_weights(model_of(9), {"--tokens", "1,2,3", "--weights", "none", "packed"}));
  EXPECT_TRUE(is_weights(model_of(9), {"--dtype", "f32"}));
  EXPECT_TRUE(is_weights(model_of(10)));
  EXPECT_FALSE(is_weights(model_of(10), {"--cache", "hot"}));
  EXPECT_FALSE(is_weights(model_of(10), {"--dtype", "i8"}));
}

TEST_F(DefaultCache, TakesCountsForLayersInSetsAndTables) {
  EXPECT_FALSE(is_weights("M,N,K,dtype,count\n1,1024,1024,i8,32\n"));
  EXPECT_TRUE(is_weights("M,N,K,dtype,count\n1,1024,1024,i8,33\n"));
  EXPECT_FALSE(is_weights("M,N,K,dtype,count\n1,1024,1024,i8,33\n", {"--weights_in", "a"}));
  EXPECT_FALSE(is_weights("M,N,K,dtype,count,layers\n1,1024,1024,i8,3300,32\n"));
  EXPECT_FALSE(is_weights("M,N,K,dtype,count,batch\n1,1024,1024,i8,33,2\n"));
  EXPECT_FALSE(is_weights("M,N,K,dtype,count\n1,1024,1024,i8,3300\n"));  // No model is so deep.
  EXPECT_FALSE(is_weights("shapes = [\"1x1024x1024\"]\ncount = 9000"));
  EXPECT_TRUE(is_weights("shapes = [\"1x1024x1024\"]\ncount = 9"));
  EXPECT_FALSE(is_weights("shapes = [\"1x8192x8192\"]"));  // No workload.
}

TEST_F(DefaultCache, DividesTheCallsOfALogByItsPasses) {
  const std::string layer = "rocblas-bench -m 512 -n 1 -k 512";
  const std::string head = "rocblas-bench -m 1024 -n 1 -k 512\n";
  EXPECT_FALSE(is_weights("rocblas-bench -m 8 -n 1 -k 8\n" + repeated(layer, 1000)));
  EXPECT_FALSE(is_weights(repeated(repeated(layer, 30) + head, 10)));
  EXPECT_THAT(column("layers", {"--problems", "input"}), ElementsAre("30", "1"));
  list({"--problems", "input", "-o", "saved.toml"});
  EXPECT_FALSE(is_weights(read_file("saved.toml")));
  EXPECT_TRUE(is_weights(repeated(repeated(layer, 31) + head, 10)));
}

TEST_F(DefaultCache, TellsLayersApartByTheirAddressesInAnMklLog) {
  std::string pass;
  for (int layer = 1; layer <= 33; ++layer) {
    pass += fmt::format("MKL_VERBOSE SGEMM(T,N,512,1,512,0x1,0x{}00,512,0x3,512,0x4,0x5,512) 1us\n",
                        layer);
    if (layer < 32) continue;
    EXPECT_EQ(is_weights(repeated(pass, 3)), layer == 33);
  }
}

TEST_F(DefaultCache, IsThatOfTheWholeWorkloadInEveryPartAndWhenResumed) {
  replace_file("input", "tag,M,N,K,dtype,count\nsmall,1,8,8,f32,1\nlarge,1,512,512,f32,40\n");
  const Words part = {"--problems=input", "--tag=small", "--iterations=1", "--threads=1",
                      "--resume",         "-o",          "rows.csv"};
  for (int again = 0; again < 2; ++again) {
    const Outcome outcome = run(part);
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_EQ(parse_records(read_file("rows.csv")).at(0).at("cache"), "weights");
  }
}

TEST_F(Listing, AWorkloadHasATotalForEachAlternative) {
  replace_file("input", "M,N,K,count\n1,8,8,2\n");
  const Outcome outcome = run({"--problems=input", "--dtype=f32,i8", "--lda=+0,+8",
                               "--iterations=1", "--threads=1", "-o", "rows.csv"});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("native, f32, lda +0"));
  EXPECT_THAT(outcome.out, HasSubstr("native, i8, lda +8"));
  EXPECT_EQ(problems({"--problems", "rows.csv"}),
            problems({"--problems=input", "--dtype=f32,i8", "--lda=+0,+8"}));
}

}  // namespace
}  // namespace kb
